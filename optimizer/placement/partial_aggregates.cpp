// `x = sum s : { edge(u, v), share(u, s) }` becomes `x = sum s : partial(v, p, s)`, with the new rule
//
//   partial(v, $partition, x) :- edge(_, v), x = sum s : { edge(u, v), share(u, s) }.
//
// in which each partition sees only the rows whose `u` it owns. If `v` has a frequent value, the partitions
// may instead go by `v`, and each see a part of that value's rows.
#include "optimizer/placement/partial_aggregates.h"

#include <fmt/core.h>

#include "optimizer/placement/search.h"
#include "optimizer/split/partials.h"

namespace gyre {
namespace {

using namespace logical;

/// Each trial places the whole program.
constexpr size_t kMostTrials = 32;

/// An aggregate, by its positions, and how to divide it.
struct Candidate {
  size_t stratum = 0;
  RelationId head;
  size_t rule = 0;
  size_t literal = 0;
  size_t atom = 0;  ///< Has the outer variables, and `variable`.
  VariableId variable;
  bool for_frequent_values = false;  ///< `variable` is an outer one.
};

bool is_decomposable(const Literal& literal, const Rewritten& rewritten) {
  const auto* aggregate = std::get_if<Aggregate>(&literal.node);
  if (aggregate == nullptr || aggregate->outer.empty() || aggregate->aggregator == Aggregator::Mean)
    return false;
  // Replicas of an equivalence relation may differ in their leaders.
  const auto is_plain = [&](const Literal& inner) {
    const auto* atom = std::get_if<Atom>(&inner.node);
    return atom != nullptr ? !rewritten.roles[atom->relation].classes_of
                           : !std::holds_alternative<Aggregate>(inner.node);
  };
  return !rewritten.fallibility().anywhere_in(literal) && std::ranges::all_of(aggregate->body, is_plain);
}

/// Adds the ways to divide the aggregate that `candidate` points to.
void add_divisions(const Aggregate& aggregate, Candidate candidate, bool in_block, const Sizes& sizes,
                   std::vector<Candidate>& candidates) {
  const VariableSet outer(aggregate.outer.begin(), aggregate.outer.end());
  for (candidate.atom = 0; candidate.atom < aggregate.body.size(); ++candidate.atom) {
    const Atom* atom = as_positive_atom(aggregate.body[candidate.atom]);
    const VariableSet variables = variables_of(aggregate.body[candidate.atom]);
    if (atom == nullptr || !std::ranges::includes(variables, outer)) continue;
    for (const VariableId variable : variables) {
      candidate.variable = variable;
      candidate.for_frequent_values = outer.contains(variable);
      if (candidate.for_frequent_values
              ? sizes.most(atom->relation, columns_with(*atom, variable).front()) > 0
              : in_block)
        candidates.push_back(candidate);
    }
  }
}

/// Finds the aggregates that may be worth dividing.
std::vector<Candidate> find_candidates(const Rewritten& rewritten, const PlacementSetting& setting) {
  const Sizes sizes(rewritten, setting.options.inputs, setting.partitions);
  std::vector<Candidate> candidates;
  const auto add = [&](const Group& group, size_t stratum, bool in_block) {
    if (rewritten.roles[group.relations.front()].decomposition) return;
    for (size_t rule = 0; rule < group.rules.size(); ++rule) {
      const Rule& own = group.rules[rule];
      for (size_t literal = 0; literal < own.body.size() && !may_disagree(own); ++literal) {
        if (!is_decomposable(own.body[literal], rewritten)) continue;
        const auto& aggregate = std::get<Aggregate>(own.body[literal].node);
        // Dividing a float sum changes its rounding, which only a loop's repeated savings are worth.
        if (in_block || !adds_floats(aggregate))
          add_divisions(aggregate, {stratum, own.head, rule, literal}, in_block, sizes, candidates);
      }
    }
  };
  const std::vector<Stratum>& strata = rewritten.program.strata;
  for (size_t stratum = 0; stratum < strata.size(); ++stratum) {
    if (const auto* block = std::get_if<Block>(&strata[stratum])) {
      for (const Group& group : block->groups) add(group, stratum, true);
    } else {
      add(std::get<Group>(strata[stratum]), stratum, false);
    }
  }
  return candidates;
}

ParameterId partition_parameter(Rewritten& rewritten) {
  for (const auto& [parameter, context] : rewritten.context_parameters) {
    if (context == resource::Context::Partition) return parameter;
  }
  return rewritten.add_context("partition", kNumberType, resource::Context::Partition);
}

/// The rule that computes the aggregate in each partition, for a new relation.
Rule partial_rule(const Rule& whole, const Candidate& candidate, Rewritten& rewritten) {
  const Literal& literal = whole.body[candidate.literal];
  Aggregate aggregate = std::get<Aggregate>(literal.node);
  std::swap(aggregate.body.front(), aggregate.body[candidate.atom]);
  Rule rule = rule_like(whole, aggregate.outer, {});
  aggregate.result = add_variable(rule, rule.variables[aggregate.result].type);
  std::vector<Attribute> columns;
  columns.reserve(aggregate.outer.size() + 2);
  for (const VariableId outer : aggregate.outer)
    columns.push_back({rule.variables[outer].name, rule.variables[outer].type});
  rule.arguments.push_back({partition_parameter(rewritten), kNumberType, rule.span});
  rule.arguments.push_back(variable_expression(rule, aggregate.result));
  columns.push_back({"partition", kNumberType});
  columns.push_back({"part", rule.arguments.back().type});
  rule.head =
      rewritten.add_relation("partial " + rewritten.name_of(whole.head), whole.head, std::move(columns));
  rewritten.roles[rule.head].partial_by = candidate.variable;
  Literal groups = aggregate.body.front();
  for_each_term(groups, [&](Term& term) {
    if (as_variable(term) != nullptr && !has(aggregate.outer, *as_variable(term))) term = Wildcard{};
  });
  rule.body = {std::move(groups), {std::move(aggregate), literal.span}};
  return rule;
}

/// Returns the group that must go before the rule's.
Group divide(Rule& rule, const Candidate& candidate, Rewritten& rewritten) {
  Rule partial = partial_rule(rule, candidate, rewritten);
  const RelationId relation = partial.head;
  Literal& literal = rule.body[candidate.literal];
  const VariableId part = add_variable(rule, partial.arguments.back().type);
  combine_parts(literal, rule, relation, add_variable(rule, kNumberType), part);
  rewritten.notes.push_back(
      fmt::format("an aggregate of {} is computed in each partition by {}, and its parts are exchanged",
                  rewritten.name_of(rule.head), rule.variables[candidate.variable].name));
  return {{relation}, {std::move(partial)}};
}

void apply(const Candidate& candidate, Rewritten& rewritten) {
  std::vector<Stratum>& strata = rewritten.program.strata;
  const auto stratum = strata.begin() + static_cast<ptrdiff_t>(candidate.stratum);
  if (auto* group = std::get_if<Group>(&*stratum)) {
    strata.insert(stratum, divide(group->rules[candidate.rule], candidate, rewritten));
    return;
  }
  std::vector<Group>& groups = std::get<Block>(*stratum).groups;
  const auto group =
      std::ranges::find_if(groups, [&](const Group& own) { return has(own.relations, candidate.head); });
  groups.insert(group, divide(group->rules[candidate.rule], candidate, rewritten));
}

/// In a loop, the network counts for more than the work of combining the parts.
bool pays(const Candidate& candidate, const Choice& with, const Choice& without,
          const PlacementOptions& options) {
  if (with.cost < without.cost) return true;
  return !candidate.for_frequent_values &&
         (options.aggregates_partially.has_value() || with.bytes_per_superstep < without.bytes_per_superstep);
}

}  // namespace

void aggregate_partially(Rewritten& rewritten, const PlacementSetting& setting) {
  std::vector<Candidate> candidates = find_candidates(rewritten, setting);
  if (candidates.empty() ||
      !setting.options.aggregates_partially.value_or(setting.options.propagates_properties))
    return;
  Choice best = choose_placements(rewritten, setting);
  // One rewrite can make an earlier candidate pay, when both read a relation that was replicated for them.
  for (size_t trials = 0, next = 0; trials < kMostTrials && next < candidates.size(); ++trials) {
    const Candidate candidate = candidates[next++];
    Rewritten trial = rewritten;
    apply(candidate, trial);
    Choice choice = choose_placements(trial, setting);
    if (!pays(candidate, choice, best, setting.options)) continue;
    best = std::move(choice);
    const size_t added_strata = trial.program.strata.size() - rewritten.program.strata.size();
    for (Candidate& other : candidates)
      other.stratum += other.stratum >= candidate.stratum ? added_strata : 0;
    rewritten = std::move(trial);
    std::erase_if(candidates, [&](const Candidate& other) {
      return other.head == candidate.head && other.rule == candidate.rule &&
             other.literal == candidate.literal;
    });
    next = 0;
  }
}

}  // namespace gyre
