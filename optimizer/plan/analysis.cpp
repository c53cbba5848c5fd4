#include "optimizer/plan/analysis.h"

#include <array>

#include "runtime/base/overloaded.h"

namespace gyre::logical {
namespace {

bool is_autoinc(const Expression& expression) {
  return as_call(expression, {Operation::AutoIncrement}) != nullptr;
}

}  // namespace

Literals pointers_to(const std::vector<Literal>& literals) {
  return mapped(literals, [](const Literal& literal) { return &literal; });
}

const Atom* as_positive_atom(const Literal& literal) {
  const auto* atom = std::get_if<Atom>(&literal.node);
  return atom != nullptr && !atom->negated ? atom : nullptr;
}

const Comparison* as_equality(const Literal& literal) {
  const auto* comparison = std::get_if<Comparison>(&literal.node);
  return comparison != nullptr && comparison->comparator == Comparator::Equal ? comparison : nullptr;
}

const Call* as_call(const Expression& expression, std::initializer_list<Operation> operations) {
  const auto* call = std::get_if<Call>(&expression.node);
  const Operation* operation = call != nullptr ? std::get_if<Operation>(&call->function) : nullptr;
  return operation != nullptr && has(operations, *operation) ? call : nullptr;
}

std::vector<uint32_t> columns_with(const Atom& atom, VariableId variable) {
  std::vector<uint32_t> columns;
  for (uint32_t column = 0; column < atom.terms.size(); ++column) {
    if (is_variable(atom.terms[column], variable)) columns.push_back(column);
  }
  return columns;
}

VariableSet variables_of(const Expression& expression) {
  VariableSet variables;
  for_each_subexpression(expression, [&](const Expression& part) {
    if (const VariableId* variable = as_variable(part)) variables.insert(*variable);
  });
  return variables;
}

VariableSet variables_of(const Literal& literal) {
  VariableSet variables;
  if (const auto* aggregate = std::get_if<Aggregate>(&literal.node)) {
    variables.insert(aggregate->outer.begin(), aggregate->outer.end());
    variables.insert(aggregate->result);
  } else {
    for_each_occurrence(literal, [&](VariableId variable) { variables.insert(variable); });
  }
  return variables;
}

VariableSet head_variables(const Rule& rule) {
  VariableSet variables;
  for (const Expression& argument : rule.arguments) variables.merge(variables_of(argument));
  return variables;
}

bool is_bound(const Expression& expression, const VariableSet& bound) {
  bool all = true;
  for_each_subexpression(expression, [&](const Expression& part) {
    if (const VariableId* variable = as_variable(part)) all = all && bound.contains(*variable);
  });
  return all;
}

IdVector<VariableId, uint32_t> count_occurrences(const Rule& rule) {
  IdVector<VariableId, uint32_t> counts(rule.variables.size());
  for_each_occurrence_in_rule(rule, [&](VariableId variable) { ++counts[variable]; });
  return counts;
}

std::optional<std::pair<VariableId, const Expression*>> as_assignment(const Comparison& comparison,
                                                                      const VariableSet& bound) {
  if (comparison.comparator != Comparator::Equal) return std::nullopt;
  for (const auto& [target, value] :
       {std::pair(&comparison.left, &comparison.right), std::pair(&comparison.right, &comparison.left)}) {
    const VariableId* variable = as_variable(*target);
    if (variable != nullptr && !bound.contains(*variable) && is_bound(*value, bound))
      return std::pair(*variable, value);
  }
  return std::nullopt;
}

bool can_evaluate(const Literal& literal, const VariableSet& bound) {
  const auto is_known = [&](const Term& term) {
    return as_variable(term) == nullptr || bound.contains(*as_variable(term));
  };
  const auto is_computable = [&](const Expression& expression) { return is_bound(expression, bound); };
  return match(
      literal.node,
      [&](const Atom& atom) { return !atom.negated || std::ranges::all_of(atom.terms, is_known); },
      [&](const Comparison& comparison) {
        return (is_computable(comparison.left) && is_computable(comparison.right)) ||
               as_assignment(comparison, bound).has_value();
      },
      [&](const RecordShape& shape) {
        return bound.contains(shape.record) || (std::ranges::all_of(shape.fields, is_known) &&
                                                std::ranges::none_of(shape.fields, is_wildcard));
      },
      [&](const Range& range) { return std::ranges::all_of(range.bounds, is_computable); },
      [&](const Aggregate& aggregate) {
        return std::ranges::all_of(aggregate.outer,
                                   [&](VariableId variable) { return bound.contains(variable); });
      });
}

Literals evaluable(Literals literals, VariableSet& bound) {
  Literals reached;
  const auto reach = [&](const Literal* literal) {
    if (!can_evaluate(*literal, bound)) return false;
    // Merging would pass over all that is bound.
    for (const VariableId variable : variables_of(*literal)) bound.insert(variable);
    reached.push_back(literal);
    return true;
  };
  while (std::erase_if(literals, reach) > 0) {
  }
  return reached;
}

bool is_impure(const Expression& expression) {
  bool found = false;
  for_each_subexpression(expression, [&](const Expression& part) { found |= is_autoinc(part); });
  return found;
}

bool calls_functor(const Rule& rule) {
  bool found = false;
  for_each_expression_of_rule(rule, [&](const Expression& expression) {
    const auto* call = std::get_if<Call>(&expression.node);
    found |= call != nullptr && std::holds_alternative<FunctorId>(call->function);
  });
  return found;
}

bool is_impure(const Rule& rule) {
  bool found = false;
  for_each_expression_of_rule(rule, [&](const Expression& part) { found |= is_autoinc(part); });
  return found;
}

bool takes_ordinals(const Rule& rule) {
  bool found = false;
  for_each_expression_of_rule(rule, [&](const Expression& expression) {
    const Call* call = as_call(expression, {Operation::Ordinal, Operation::Reinterpret});
    found |= call != nullptr &&
             !has(std::array{kNumberType, kUnsignedType, kFloatType}, call->operands.front().type);
  });
  return found;
}

bool adds_floats(const Aggregate& aggregate) {
  return counts_rows(aggregate.aggregator) && aggregate.value && aggregate.value->type == kFloatType;
}

bool adds_floats(const Rule& rule) {
  bool found = false;
  for_each_literal_of_rule(rule, [&](const Literal& literal) {
    if (const auto* aggregate = std::get_if<Aggregate>(&literal.node)) found |= adds_floats(*aggregate);
  });
  return found;
}

bool Fallibility::is_fallible_call(const Expression& expression) const {
  const auto* call = std::get_if<Call>(&expression.node);
  if (call == nullptr || call->operands.empty()) return false;
  const auto kind = [&](const Expression& operand) { return (*types_)[operand.type].kind; };
  if (const Operation* operation = std::get_if<Operation>(&call->function))
    return can_fail(*operation, kind(call->operands.front()), wrap_);
  // A functor's numbers may turn out to have only 32 bits.
  return std::ranges::any_of(call->operands,
                             [&](const Expression& part) { return kind(part) != Kind::Symbol; });
}

bool Fallibility::operator()(const Expression& expression) const {
  const auto* call = std::get_if<Call>(&expression.node);
  return call != nullptr && as_call(expression, {Operation::Fails}) == nullptr &&
         (is_fallible_call(expression) || std::ranges::any_of(call->operands, *this));
}

bool Fallibility::operator()(const Literal& literal) const {
  return match(
      literal.node, [&](const Comparison& own) { return (*this)(own.left) || (*this)(own.right); },
      [&](const Range& range) { return std::ranges::any_of(range.bounds, *this); },
      [&](const Aggregate& own) {
        return own.value && ((*this)(*own.value) ||
                             (own.aggregator == Aggregator::Sum && own.value->type == kNumberType && !wrap_));
      },
      [](const auto&) { return false; });
}

bool Fallibility::anywhere_in(const Literal& literal) const {
  bool found = false;
  for_each_literal(literal, [&](const Literal& inner) { found |= (*this)(inner); });
  return found;
}

bool Fallibility::anywhere_in(const Rule& rule) const {
  return std::ranges::any_of(rule.arguments, *this) ||
         std::ranges::any_of(rule.body, [&](const Literal& literal) { return anywhere_in(literal); });
}

}  // namespace gyre::logical
