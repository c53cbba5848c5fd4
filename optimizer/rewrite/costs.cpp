#include "optimizer/rewrite/costs.h"

namespace gyre {
namespace {

using namespace logical;

/// No path has enough steps for a sum of these to overflow.
constexpr Word kLargestCost = Word{1} << 30U;

/// The terms that the rule's atoms of its own relation have in the column.
std::vector<Term*> recursive_terms(Rule& rule, uint32_t column) {
  std::vector<Term*> terms;
  for_each_atom(rule, [&](Atom& atom, bool) {
    if (atom.relation == rule.head) terms.push_back(&atom.terms[column]);
  });
  return terms;
}

/// What the head adds to the first recursive atom's cost, which nothing else uses; without one, its own cost.
const Expression* added_cost(Rule& rule, uint32_t cost) {
  const std::vector<Term*> earlier = recursive_terms(rule, cost);
  if (earlier.empty()) return &rule.arguments[cost];
  const Call* sum = as_call(rule.arguments[cost], {Operation::Add});
  const VariableId* first = as_variable(*earlier.front());
  if (sum == nullptr || first == nullptr || count_occurrences(rule)[*first] != 2) return nullptr;
  if (is_variable(sum->operands.front(), *first)) return &sum->operands.back();
  return is_variable(sum->operands.back(), *first) ? &sum->operands.front() : nullptr;
}

/// A positive atom of another relation that has the variable.
const Literal* source_of(const Expression& added, const Rule& rule) {
  const auto found = std::ranges::find_if(rule.body, [&](const Literal& literal) {
    const Atom* atom = as_positive_atom(literal);
    return atom != nullptr && atom->relation != rule.head && as_variable(added) != nullptr &&
           !columns_with(*atom, *as_variable(added)).empty();
  });
  return found != rule.body.end() ? &*found : nullptr;
}

}  // namespace

std::optional<uint32_t> cost_column(const Relation& relation) {
  if (!relation.keep || relation.keep->merge != Merge::Least || relation.keep->columns.size() != 1)
    return std::nullopt;
  const uint32_t column = relation.keep->columns.front();
  const TypeId type = relation.schema.columns[column].type;
  return type == kNumberType || type == kUnsignedType ? std::optional(column) : std::nullopt;
}

void put_cost_in_head(Rule& rule, uint32_t cost) {
  const VariableId* named = as_variable(rule.arguments[cost]);
  if (named == nullptr || count_occurrences(rule)[*named] != 2) return;
  for (auto literal = rule.body.begin(); literal != rule.body.end(); ++literal) {
    const Comparison* sides = as_equality(*literal);
    if (sides == nullptr || (!is_variable(sides->left, *named) && !is_variable(sides->right, *named)))
      continue;
    rule.arguments[cost] = is_variable(sides->left, *named) ? sides->right : sides->left;
    rule.body.erase(literal);
    return;
  }
}

std::optional<Rule> with_cost_as_label(Rule rule, uint32_t cost) {
  put_cost_in_head(rule, cost);
  const Expression* added = added_cost(rule, cost);
  if (added == nullptr) return std::nullopt;
  const std::vector<Term*> earlier = recursive_terms(rule, cost);
  if (earlier.size() > 1) {
    const VariableId* second = as_variable(*earlier.back());
    if (second == nullptr || !is_variable(*added, *second) || count_occurrences(rule)[*second] != 2)
      return std::nullopt;
    *earlier.back() = *earlier.front();
  } else if (const auto* constant = std::get_if<Constant>(&added->node);
             constant != nullptr ? constant->value > kLargestCost : source_of(*added, rule) == nullptr) {
    return std::nullopt;
  }
  if (!earlier.empty())
    rule.arguments[cost] = variable_expression(rule, std::get<VariableId>(*earlier.front()));
  return rule;
}

std::vector<Rule> tests_for_unsafe_costs(Rule rule, uint32_t cost) {
  put_cost_in_head(rule, cost);
  const Expression& added = *added_cost(rule, cost);
  const Literal* source = source_of(added, rule);
  if (source == nullptr) return {};
  const auto test = [&](Comparator comparator, Word bound) {
    const Literal beyond{Comparison{comparator, added, {Constant{bound}, added.type, rule.span}}, rule.span};
    return Rule{{}, {}, {*source, beyond}, rule.variables, rule.span};
  };
  return {test(Comparator::Less, 0), test(Comparator::Greater, kLargestCost)};
}

}  // namespace gyre
