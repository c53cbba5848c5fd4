#include "compiler/why/wording.h"

#include <fmt/core.h>

#include "optimizer/plan/program_text.h"
#include "runtime/base/optional.h"
#include "runtime/base/overloaded.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"

namespace gyre::why {

using namespace logical;

std::optional<VariableId> defined_by(const Literal& literal, const Rule& rule) {
  const VariableId* variable = match(
      literal.node, [](const Atom&) -> const VariableId* { return nullptr; },
      [&](const Comparison& own) {
        return as_equality(literal) != nullptr ? as_variable(own.left) : nullptr;
      },
      [](const RecordShape& shape) { return &shape.record; },
      [](const Range& range) { return &range.variable; },
      [](const Aggregate& aggregate) { return &aggregate.result; });
  if (variable == nullptr || !rule.variables[*variable].name.starts_with('#')) return std::nullopt;
  return *variable;
}

std::string position_text(const SourceFiles& files, SourceSpan span) {
  return span.line == 0 ? "" : fmt::format("{}:{}:{}", files[span.file].name, span.line, span.column);
}

CitationId Wording::cite(SourceSpan span, const std::function<std::string()>& otherwise) {
  const auto [known, is_new] = cited_.try_emplace(span);
  if (!is_new) return known->second;
  const auto written = program_.rule_texts.find(span);
  return known->second =
             explanation_.citations.add({written != program_.rule_texts.end() ? written->second : otherwise(),
                                         position_text(program_.sources, span)});
}

CitationId Wording::cite(const Rule& rule) {
  return cite(rule.span, [&] { return std::string(trim(excerpt(program_.sources, rule.span).line())); });
}

CitationId Wording::cite(RelationId relation) {
  const Relation& declared = program_.relations[relation];
  return cite(declared.span, [&] {
    return fmt::format(".decl {}({}) {}", declared.schema.name,
                       joined(declared.schema.columns, &Attribute::name), qualifiers(relation));
  });
}

std::string Wording::qualifiers(RelationId relation) const {
  const Relation& declared = program_.relations[relation];
  if (!declared.subsumptions.empty()) return "subsumption";
  if (declared.size_limit) return fmt::format(".limitsize (n={})", *declared.size_limit);
  return std::string(trim(qualifiers_text(program_, declared)));
}

std::string Wording::text(const Literal& literal, const Rule& rule, const Binding& binding) const {
  IdVector<VariableId, Variable> names = rule.variables;
  const RulePrinter printer(program_, explanation_.pool, names);
  const auto is_bound = [&](VariableId own) { return !binding.empty() && binding[own]; };
  for (const VariableId variable : names.ids()) {
    Variable& own = names[variable];
    if (is_bound(variable)) {
      own.name = literal_text(binding[variable].value(), own.type, program_.types, explanation_.pool);
    } else if (own.name.starts_with('#')) {
      own.name = own.name.find_first_not_of("#0123456789") == std::string::npos ? "_" : own.name.substr(1);
    }
  }
  VariableSet named;
  const auto name_by_definition = [&](const Literal& definition, const auto& self) -> void {
    if (const auto* aggregate = std::get_if<Aggregate>(&definition.node)) {
      for (const Literal& inner : aggregate->body) self(inner, self);
    }
    const std::optional<VariableId> variable = defined_by(definition, rule);
    if (!variable || is_bound(*variable) || !named.insert(*variable).second) return;
    std::string term = printer.text(definition).substr(names[*variable].name.size() + std::strlen(" = "));
    if (is_optional(program_.types[names[*variable].type]) && term.starts_with('['))
      term = term.substr(1, term.size() - 2);
    names[*variable].name = std::move(term);
  };
  for (const Literal& definition : rule.body) name_by_definition(definition, name_by_definition);

  const std::optional<VariableId> variable = defined_by(literal, rule);
  if (!variable || is_bound(*variable)) return printer.text(literal);
  for (const Literal& user : rule.body) {
    if (!defined_by(user, rule) && variables_of(user).contains(*variable)) return printer.text(user);
  }
  return names[*variable].name;
}

}  // namespace gyre::why
