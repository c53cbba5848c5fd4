#include "compiler/why/wording.h"

#include <fmt/core.h>

#include "optimizer/plan/program_text.h"
#include "runtime/base/optional.h"
#include "runtime/base/overloaded.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"

namespace gyre::why {

using namespace logical;

namespace {

/// The call, if the literal is a test by one of these operations. The front end compares their results with
/// 0.
const Call* as_test(const Literal& literal, std::initializer_list<Operation> operations) {
  const auto* comparison = std::get_if<Comparison>(&literal.node);
  if (comparison == nullptr || comparison->right.span != literal.span) return nullptr;
  return as_call(comparison->left, operations);
}

/// Whether the literal gives a computed column of the head to the variable that stands for it.
bool computes_head(const Literal& literal, const Rule& rule) {
  const Comparison* equality = as_equality(literal);
  const VariableId* left = equality != nullptr ? as_variable(equality->left) : nullptr;
  return left != nullptr && rule.variables[*left].is_added && !defined_by(literal, rule);
}

}  // namespace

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

bool Wording::is_implied(const Literal& literal, const Rule& rule) const {
  const auto* shape = std::get_if<RecordShape>(&literal.node);
  return as_test(literal, {Operation::Finds}) != nullptr ||
         (shape != nullptr && is_optional(program_.types[rule.variables[shape->record].type]));
}

/// Takes back what the front end has made of `split`, `extract`, `mean` and the tests of text.
std::string Wording::written(Literal literal, const Rule& rule, const Names& names) const {
  const RulePrinter printer(program_, explanation_.pool, names);
  for_each_expression(literal, [](Expression& expression) {
    if (as_call(expression, {Operation::Part}) != nullptr)
      std::get<Call>(expression.node).operands.pop_back();
  });
  if (auto* aggregate = std::get_if<Aggregate>(&literal.node)) {
    std::string value;
    if (const std::optional<Expression>& own = aggregate->value) {
      const Call* widening = own->span == literal.span ? as_call(*own, {Operation::ToFloat}) : nullptr;
      value = " " + printer.text(widening != nullptr ? widening->operands.front() : *own);
    }
    std::erase_if(aggregate->body,
                  [&](const Literal& own) { return defined_by(own, rule) || is_implied(own, rule); });
    return fmt::format(
        "{} = {}{} : {{ {} }}", names[aggregate->result].name, spelling(aggregate->aggregator), value,
        joined(aggregate->body, [&](const Literal& own) { return written(own, rule, names); }));
  }
  if (const Call* finds = as_test(literal, {Operation::Finds}))
    return printer.text(Expression{Call{Operation::Extract, finds->operands}, kSymbolType, literal.span});
  if (as_test(literal, {Operation::Match, Operation::Contains}) != nullptr) {
    const auto& test = std::get<Comparison>(literal.node);
    return (test.comparator == Comparator::Greater ? "" : "!") + printer.text(test.left);
  }
  return printer.text(literal);
}

Wording::Names Wording::names_in(const Rule& rule, const Binding& binding) const {
  Names names = rule.variables;
  const auto is_bound = [&](VariableId own) { return !binding.empty() && binding[own]; };
  for (const VariableId variable : names.ids()) {
    Variable& own = names[variable];
    if (is_bound(variable)) {
      own.name = literal_text(binding[variable].value(), own.type, program_.types, explanation_.pool);
    } else if (own.name.starts_with('#')) {
      own.name = own.name.substr(1, own.name.find_last_not_of("0123456789"));
      if (own.name.empty()) own.name = "_";
    }
  }
  VariableSet named;
  const auto name_by_definition = [&](const Literal& definition, const auto& self) -> void {
    if (const auto* aggregate = std::get_if<Aggregate>(&definition.node)) {
      for (const Literal& inner : aggregate->body) self(inner, self);
    }
    const std::optional<VariableId> variable = defined_by(definition, rule);
    if (!variable || is_bound(*variable) || !named.insert(*variable).second) return;
    std::string term =
        written(definition, rule, names).substr(names[*variable].name.size() + std::strlen(" = "));
    if (is_implied(definition, rule)) term = term.substr(1, term.size() - 2);
    names[*variable].name = std::move(term);
  };
  for (const Literal& definition : rule.body) name_by_definition(definition, name_by_definition);
  return names;
}

std::string Wording::name(VariableId variable, const Rule& rule) const {
  return names_in(rule, {})[variable].name;
}

std::string Wording::text(const Literal& literal, const Rule& rule, const Binding& binding) const {
  const Names names = names_in(rule, binding);
  std::string whole = written(literal, rule, names);
  if (binding.empty() && computes_head(literal, rule))
    return whole.substr(whole.find(" = ") + std::strlen(" = "));
  const std::optional<VariableId> variable = defined_by(literal, rule);
  if (!variable || (!binding.empty() && binding[*variable])) return whole;
  for (const Literal& user : rule.body) {
    if (!defined_by(user, rule) && variables_of(user).contains(*variable)) return written(user, rule, names);
  }
  return names[*variable].name;
}

}  // namespace gyre::why
