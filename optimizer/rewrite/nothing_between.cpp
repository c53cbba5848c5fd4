#include "optimizer/rewrite/nothing_between.h"

#include <fmt/core.h>

#include "optimizer/plan/algebra.h"

namespace gyre {
namespace {

using namespace logical;

const Comparison* as_order(const Literal& literal) {
  const auto* test = std::get_if<Comparison>(&literal.node);
  return test != nullptr && test->comparator != Comparator::Equal && test->comparator != Comparator::NotEqual
             ? test
             : nullptr;
}

/// `value comparator end`, where only `end` comes from outside the aggregate.
struct FarEnd {
  size_t position;  ///< In the aggregate's body.
  Expression value;
  Comparator comparator;
  Expression end;
};

/// Whether one atom has all of `variables`.
bool share_an_atom(const Rule& rule, const VariableSet& variables) {
  return std::ranges::any_of(rule.body, [&](const Literal& literal) {
    return as_positive_atom(literal) != nullptr && std::ranges::includes(variables_of(literal), variables);
  });
}

/// Whether `end` occurs once in the aggregate, and another atom than its own gives the rest, with a bound.
bool is_far_end(VariableId end, const Aggregate& count, const Rule& rule) {
  VariableSet near(count.outer.begin(), count.outer.end());
  if (near.erase(end) == 0 || !share_an_atom(rule, {end}) || !share_an_atom(rule, near)) return false;
  size_t occurrences = 0;
  bool has_near_end = false;
  for (const Literal& literal : count.body) {
    for_each_occurrence(literal, [&](VariableId own) {
      occurrences += own == end ? 1 : 0;
      has_near_end |= as_order(literal) != nullptr && near.contains(own) && !share_an_atom(rule, {own, end});
    });
  }
  return occurrences == 1 && has_near_end;
}

std::optional<FarEnd> find_far_end(const Aggregate& count, const Rule& rule) {
  for (size_t position = count.body.size(); position-- > 0;) {
    const Comparison* test = as_order(count.body[position]);
    if (test == nullptr) continue;
    for (const FarEnd& side : {FarEnd{position, test->left, test->comparator, test->right},
                               FarEnd{position, test->right, mirrored(test->comparator), test->left}}) {
      const auto is_outer = [&](VariableId own) { return has(count.outer, own); };
      if (as_variable(side.end) != nullptr && is_far_end(*as_variable(side.end), count, rule) &&
          std::ranges::none_of(variables_of(side.value), is_outer))
        return side;
    }
  }
  return std::nullopt;
}

/// Makes the count at `position` the extreme of its values, and requires that to miss the far end.
void bound_by_extreme(Rule& rule, size_t position, const FarEnd& far) {
  const bool is_upper = far.comparator == Comparator::Less || far.comparator == Comparator::LessEqual;
  const bool is_strict = far.comparator == Comparator::Less || far.comparator == Comparator::Greater;
  auto& extreme = std::get<Aggregate>(rule.body[position].node);
  extreme.aggregator = is_upper ? Aggregator::Min : Aggregator::Max;
  extreme.result = add_variable(rule, far.value.type);
  extreme.value = far.value;
  const Comparator within = is_strict ? Comparator::LessEqual : Comparator::Less;
  rule.body.push_back(
      {Comparison{is_upper ? within : mirrored(within), far.end, variable_expression(rule, extreme.result)},
       rule.body[position].span});
}

/// Leaves `rule` with the case that no row lies beyond the near end, and returns the rule for the other case.
std::optional<Rule> split(Rule& rule, const Fallibility& can_fail) {
  for (size_t position = 0; position < rule.body.size(); ++position) {
    auto* count = std::get_if<Aggregate>(&rule.body[position].node);
    if (count == nullptr || !counts_nothing(*count, rule.body) || can_fail.anywhere_in(rule.body[position]))
      continue;
    const std::optional<FarEnd> far = find_far_end(*count, rule);
    if (!far) continue;
    count->body.erase(count->body.begin() + static_cast<ptrdiff_t>(far->position));
    Rule bounded = rule;
    bound_by_extreme(bounded, position, *far);
    return bounded;
  }
  return std::nullopt;
}

}  // namespace

bool counts_nothing(const Aggregate& aggregate, const std::vector<Literal>& scope) {
  return aggregate.aggregator == Aggregator::Count && std::ranges::any_of(scope, [&](const Literal& literal) {
           const Comparison* test = as_equality(literal);
           const auto assignment = test != nullptr ? as_assignment(*test, {}) : std::nullopt;
           const Constant* value = assignment ? std::get_if<Constant>(&assignment->second->node) : nullptr;
           return value != nullptr && value->value == from_number(0) && assignment->first == aggregate.result;
         });
}

void bound_by_nearest_rows(Rewritten& rewritten) {
  for_each_group(rewritten.program, [&](Group& group) {
    if (group.recursive) return;
    std::vector<Rule> added;
    for (Rule& rule : group.rules) {
      if (!is_ordinary(rewritten, rule.head) || is_impure(rule) || calls_functor(rule)) continue;
      std::optional<Rule> bounded = split(rule, rewritten.fallibility());
      if (!bounded) continue;
      added.push_back(std::move(*bounded));
      rewritten.notes.push_back(
          fmt::format("in a rule of {}, nothing may lie between two values, so the nearest row bounds one",
                      rewritten.name_of(rule.head)));
    }
    std::ranges::move(added, std::back_inserter(group.rules));
  });
}

}  // namespace gyre
