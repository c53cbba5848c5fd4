#include "optimizer/plan/program_text.h"

#include <fmt/core.h>

#include <array>

#include "runtime/base/lists.h"
#include "runtime/base/optional.h"
#include "runtime/base/overloaded.h"
#include "runtime/base/value_text.h"

namespace gyre::logical {
namespace {

/// `text(0), text(1), ...`
template <class Text>
std::string listed(size_t count, Text text) {
  std::string list;
  for (size_t position = 0; position < count; ++position)
    list += (position == 0 ? "" : ", ") + text(position);
  return list;
}

bool is_prefix(Operation operation) {
  return operation == Operation::Negate || operation == Operation::BitNot ||
         operation == Operation::LogicalNot;
}

class ProgramPrinter {
 public:
  ProgramPrinter(const Program& program, const ValuePool& pool) : program_(program), pool_(pool) {}

  std::string run() {
    for (const Parameter& parameter : program_.parameters) {
      const auto& value = parameter.default_value;
      line(fmt::format(".param {}: {}{}", parameter.name, program_.types[parameter.type].name,
                       value ? " = " + literal_text(*value, parameter.type, program_.types, pool_) : ""));
    }
    for (const Stratum& stratum : program_.strata)
      std::visit([this](const auto& part) { add(part); }, stratum);
    for (const InputDirective& input : program_.inputs) line(".input " + name(input.relation));
    for (const OutputDirective& output : program_.outputs) {
      line((output.size_only ? ".printsize " : ".output ") + name(output.relation));
    }
    return std::move(text_);
  }

 private:
  [[nodiscard]] const std::string& name(RelationId relation) const {
    return program_.relations[relation].schema.name;
  }
  void line(const std::string& content) { text_ += indent_ + content + '\n'; }

  void add(const Group& group) {
    for (const RelationId id : group.relations) add(id, program_.relations[id]);
    for (const Rule& rule : group.rules) line(RulePrinter(program_, pool_, rule.variables).text(rule));
  }

  void add(const Block& block) {
    line(fmt::format(".iterate {}{{", block.count ? name(*block.count) + " " : ""));
    indent_ = "    ";
    for (const Group& group : block.groups) add(group);
    if (block.until) line(fmt::format(".until {}().", name(*block.until)));
    indent_.clear();
    line("}");
  }

  void add(RelationId id, const Relation& relation) {
    const std::vector<Attribute>& columns = relation.schema.columns;
    const auto typed = [&](const Attribute& own) { return own.name + ": " + program_.types[own.type].name; };
    line(
        fmt::format(".decl {}({}){}", name(id), joined(columns, typed), qualifiers_text(program_, relation)));
    if (relation.size_limit) line(fmt::format(".limitsize {}(n={})", name(id), *relation.size_limit));
    add_facts(relation);
    for (const Subsumption& subsumption : relation.subsumptions) {
      line(RulePrinter(program_, pool_, subsumption.variables).text(id, subsumption));
    }
  }

  void add_facts(const Relation& relation) {
    constexpr size_t kMostShown = 20;
    const std::vector<Attribute>& columns = relation.schema.columns;
    for (size_t row = 0; row < std::min(relation.facts.count, kMostShown); ++row) {
      line(fmt::format("{}({}).", relation.schema.name, listed(columns.size(), [&](size_t at) {
                         return literal_text(relation.facts.words[(row * columns.size()) + at],
                                             columns[at].type, program_.types, pool_);
                       })));
    }
    if (relation.facts.count > kMostShown)
      line(fmt::format("// and {} more", relation.facts.count - kMostShown));
  }

  const Program& program_;
  const ValuePool& pool_;
  std::string text_;
  std::string indent_;
};

}  // namespace

std::string_view spelling(Comparator comparator) {
  static constexpr std::array<std::string_view, 6> kSpellings{"=", "!=", "<", "<=", ">", ">="};
  return kSpellings[static_cast<size_t>(comparator)];
}

std::string_view spelling(Aggregator aggregator) {
  static constexpr std::array<std::string_view, 5> kSpellings{"count", "sum", "min", "max", "mean"};
  return kSpellings[static_cast<size_t>(aggregator)];
}

template <class Item>
std::string RulePrinter::list_text(const std::vector<Item>& items) const {
  return joined(items, [&](const Item& item) { return text(item); });
}

std::string RulePrinter::text(const Expression& expression) const {
  return match(
      expression.node, [&](VariableId variable) { return variables_[variable].name; },
      [&](Constant constant) { return text(constant, expression.type); },
      [&](ParameterId parameter) { return "$" + program_.parameters[parameter].name; },
      [](Superstep) { return std::string("$superstep"); },
      [&](const Call& call) { return text(call, expression.type); });
}

std::string RulePrinter::operand_text(const Expression& operand) const {
  const auto* call = std::get_if<Call>(&operand.node);
  const auto* operation = call == nullptr ? nullptr : std::get_if<Operation>(&call->function);
  const std::string plain = text(operand);
  const bool compound =
      plain.starts_with('-') || (operation != nullptr && (is_infix(*operation) || is_prefix(*operation)));
  return compound ? "(" + plain + ")" : plain;
}

std::string RulePrinter::text(const Call& call, TypeId type) const {
  if (const auto* functor = std::get_if<FunctorId>(&call.function)) {
    return fmt::format("@{}({})", program_.functors[*functor].name, list_text(call.operands));
  }
  const auto operation = std::get<Operation>(call.function);
  const std::string_view sign = gyre::spelling(operation);
  if (is_infix(operation))
    return fmt::format("{} {} {}", operand_text(call.operands[0]), sign, operand_text(call.operands[1]));
  if (is_prefix(operation))
    return fmt::format("{}{}{}", sign, sign == "-" ? "" : " ", operand_text(call.operands[0]));
  if (operation == Operation::Reinterpret)
    return fmt::format("as({}, {})", text(call.operands[0]), program_.types[type].name);
  return fmt::format("{}({})", sign, list_text(call.operands));
}

std::string RulePrinter::text(const Term& term, TypeId type) const {
  return match(
      term, [](Wildcard) { return std::string("_"); },
      [&](VariableId variable) { return variables_[variable].name; },
      [&](Constant constant) { return literal_text(constant.value, type, program_.types, pool_); });
}

std::string RulePrinter::text(const Atom& atom) const {
  const Schema& schema = program_.relations[atom.relation].schema;
  return fmt::format(
      "{}{}({})", atom.negated ? "!" : "", schema.name,
      listed(atom.terms.size(), [&](size_t at) { return text(atom.terms[at], schema.columns[at].type); }));
}

std::string RulePrinter::text(const RecordShape& shape) const {
  const Variable& record = variables_[shape.record];
  const Type& type = program_.types[record.type];
  const size_t first = type.algebraic ? 1 : 0;
  const Branch& branch = type.branches[type.algebraic ? std::get<Constant>(shape.fields.front()).value : 0];
  const std::string fields = listed(branch.fields.size(), [&](size_t at) {
    return text(shape.fields[first + at], branch.fields[at].type);
  });
  return record.name + " = " +
         (type.algebraic ? fmt::format("${}({})", branch.name, fields) : "[" + fields + "]");
}

std::string RulePrinter::text(const Aggregate& aggregate) const {
  return fmt::format("{} = {}{} : {{ {} }}", variables_[aggregate.result].name,
                     spelling(aggregate.aggregator), aggregate.value ? " " + text(*aggregate.value) : "",
                     list_text(aggregate.body));
}

std::string RulePrinter::text(const Literal& literal) const {
  return match(
      literal.node,
      [&](const Comparison& comparison) {
        return fmt::format("{} {} {}", text(comparison.left), spelling(comparison.comparator),
                           text(comparison.right));
      },
      [&](const Range& range) {
        return fmt::format("{} = range({})", variables_[range.variable].name, list_text(range.bounds));
      },
      [&](const auto& other) { return text(other); });
}

std::string RulePrinter::head_text(const Rule& rule) const {
  return fmt::format("{}({})", program_.relations[rule.head].schema.name, list_text(rule.arguments));
}

std::string RulePrinter::text(const Rule& rule) const {
  return head_text(rule) + (rule.body.empty() ? "" : " :- ") + list_text(rule.body) + ".";
}

std::string RulePrinter::text(RelationId relation, const Subsumption& subsumption) const {
  const auto row = [&](const std::vector<VariableId>& columns) {
    return text(Atom{relation, {columns.begin(), columns.end()}});
  };
  return fmt::format("{} <= {} :- {}.", row(subsumption.worse), row(subsumption.better),
                     subsumption.body.empty() ? "true" : list_text(subsumption.body));
}

std::string qualifiers_text(const Program& program, const Relation& relation) {
  const std::vector<Attribute>& columns = relation.schema.columns;
  const auto names = [&](const std::vector<uint32_t>& positions) {
    return "(" + joined(positions, [&](uint32_t column) { return columns[column].name; }) + ")";
  };
  const auto order = [&](const Keep& keep) {
    return (keep.merge == Merge::Greatest ? " max" : " min") + names(keep.columns);
  };
  std::vector<uint32_t> optional;
  for (uint32_t column = 0; column < columns.size(); ++column) {
    if (is_optional(program.types[columns[column].type])) optional.push_back(column);
  }
  std::string text = optional.empty() ? "" : " optional" + names(optional);
  if (relation.is_distinct) text += " distinct";
  if (relation.keep) text += " keep" + order(*relation.keep);
  if (!relation.summed.empty()) text += " keep sum" + names(relation.summed);
  if (relation.several) {
    const auto& count = relation.several->count.node;
    text += std::holds_alternative<Constant>(count)
                ? fmt::format(" keep {}", std::get<Constant>(count).value)
                : " keep $" + program.parameters[std::get<ParameterId>(count)].name;
    text += order(relation.several->order);
  }
  if (relation.equivalence) text += " eqrel";
  if (relation.equations) return text + " solved";
  if (!relation.choice_domains.empty()) text += " choice-domain " + joined(relation.choice_domains, names);
  return text;
}

std::string program_text(const Program& program, const ValuePool& pool) {
  return ProgramPrinter(program, pool).run();
}

}  // namespace gyre::logical
