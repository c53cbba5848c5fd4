#include "optimizer/schedule/groups.h"

#include <fmt/core.h>

#include "optimizer/properties/monotonicity.h"
#include "runtime/base/error.h"

namespace gyre {

using namespace logical;

namespace {

/// Weighs the dynamic path against the constant one, whose indexes are built once.
constexpr double kExpectedSupersteps = 20;

/// A rule has a version for each recursive atom, and each is as long as the rule. With more than these, one
/// version on the whole solution set is compiled instead.
constexpr size_t kMostVersions = 32;

/// Adds the columns of the rule's other atoms that share a variable with `state`.
void add_joined_columns(const Rule& rule, const Atom& state,
                        std::vector<std::pair<RelationId, uint32_t>>& columns) {
  const VariableSet shared = variables_of(Literal{state, {}});
  for_each_atom(rule, [&](const Atom& atom, bool) {
    for (uint32_t column = 0; &atom != &state && column < atom.terms.size(); ++column) {
      const VariableId* variable = as_variable(atom.terms[column]);
      if (variable != nullptr && shared.contains(*variable)) columns.emplace_back(atom.relation, column);
    }
  });
}

}  // namespace

GroupScheduler::GroupScheduler(Plan& plan, const Group& group, const OptimizerOptions& options,
                               LoopSetting setting)
    : plan_(plan), group_(group), options_(options) {
  LoopSetting in_loop = setting;
  in_loop.live.insert(in_loop.live.end(), group.relations.begin(), group.relations.end());
  std::erase_if(in_loop.replaced, [&](RelationId relation) { return has(group.relations, relation); });
  in_loop.expected_runs *= kExpectedSupersteps;
  for (const Rule& rule : group.rules) {
    for (const Atom* state : recursive_atoms(rule)) add_joined_columns(rule, *state, setting.indexed_later);
  }
  tasks_.reserve(group.rules.size());
  for (const Rule& rule : group.rules)
    tasks_.emplace_back(plan, rule, recursive_atoms(rule).empty() ? setting : in_loop);
}

std::vector<const Atom*> GroupScheduler::recursive_atoms(const Rule& rule) const {
  std::vector<const Atom*> atoms;
  for (const Literal& literal : rule.body) {
    const Atom* atom = as_positive_atom(literal);
    // The best value of a key changes only when rows with that value are new, so it needs no version.
    if (atom != nullptr && group_.recursive && has(group_.relations, atom->relation) &&
        !plan_.rewritten.roles[atom->relation].lists_subsumed)
      atoms.push_back(atom);
  }
  return atoms;
}

/// A rule that only reorders the columns of a relation needs no code, and between Flat stores no copying.
std::optional<Copy> GroupScheduler::as_copy(const Rule& rule, Version target) const {
  const Atom* atom = rule.body.size() == 1 ? as_positive_atom(rule.body.front()) : nullptr;
  const RelationLayout& head = plan_.schedule.relations[rule.head].layout;
  const bool adds_up = head.merge == Merge::Sum;
  if (atom == nullptr || (head.storage != Storage::Flat && !adds_up) ||
      variables_of(rule.body.front()).size() != atom->terms.size())
    return std::nullopt;
  Copy copy{{atom->relation},
            {rule.head, target},
            {},
            adds_up || (group_.rules.size() > 1 && plan_.is_derived[atom->relation] != 0)};
  for (const Expression& argument : rule.arguments) {
    const VariableId* variable = as_variable(argument);
    if (variable == nullptr) return std::nullopt;
    const uint32_t column = columns_with(*atom, *variable).at(0);
    if (plan_.schedule.relations[atom->relation].layout.columns[column] != head.columns[copy.columns.size()])
      return std::nullopt;
    copy.columns.push_back(column);
  }
  return copy;
}

Op GroupScheduler::derive(size_t rule, Version target) {
  const Rule& logical = group_.rules[rule];
  if (std::optional<Copy> copy = as_copy(logical, target)) return {std::move(*copy)};
  if (plan_.schedule.relations[logical.head].layout.merge == Merge::Sum)
    throw std::logic_error("generated code cannot add up rows");
  return {Run{tasks_[rule].add(MergeSink{{logical.head, target}})}};
}

Ops GroupScheduler::seed_base_rows(Version target) const {
  Ops ops;
  for (const RelationId relation : group_.relations) {
    if (plan_.rewritten.has_base_rows(relation)) ops.push_back({Seed{{relation, target}}});
  }
  return ops;
}

Ops GroupScheduler::compute() {
  const RelationId first = group_.relations.front();
  const bool is_chosen = !plan_.schedule.relations[first].choice_domains.empty();
  const Version target = group_.recursive || is_chosen ? Version::Pending : Version::Solution;
  Ops ops = seed_base_rows(target);
  for (size_t rule = 0; rule < group_.rules.size(); ++rule) {
    if (recursive_atoms(group_.rules[rule]).empty()) ops.push_back(derive(rule, target));
  }
  if (!group_.recursive) {
    if (is_chosen) ops.push_back({Advance{first}});
    return ops;
  }
  loop_ = make_loop();
  Loop loop = *loop_;
  loop.seed = std::move(ops);
  Ops whole{{std::move(loop)}};
  for (const RelationId relation : group_.relations) {
    if (plan_.rewritten.roles[relation].classes_of) whole.push_back({Unite{{}, relation, true}});
  }
  return whole;
}

void GroupScheduler::choose_strategy(Loop& loop) {
  const RelationId first = group_.relations.front();
  LoopInfo info{group_.relations,
                options_.iteration.value_or(Strategy::Incremental),
                {},
                excerpt(plan_.program().sources, plan_.program().relations[first].span)};
  const RelationLayout& layout = plan_.schedule.relations[first].layout;
  if (const std::optional<std::string> obstacle = why_not_microsteps(plan_.rewritten, group_)) {
    if (info.strategy == Strategy::Microstep) {
      throw Error(
          located_message(info.where, "error",
                          fmt::format("{} cannot run as microsteps: {}; leave out --iteration microstep",
                                      plan_.schedule.relations[first].schema.written_name(), *obstacle)));
    }
    info.reason = "it cannot run as microsteps: " + *obstacle;
  } else {
    info.reason = "it qualifies for microsteps: it is monotone, and its rules work on one row at a time";
    if (layout.storage != Storage::Array && !options_.iteration) {
      has_microsteps_ = layout.merge != Merge::Same;
      info.reason += "; but supersteps fill a hash table faster";
      if (has_microsteps_) info.reason += ", until they improve the same keys again and again";
    }
    if (layout.storage == Storage::Array && !options_.iteration) info.strategy = Strategy::Microstep;
  }
  has_microsteps_ |= info.strategy == Strategy::Microstep;
  loop.id = plan_.schedule.loops.add(std::move(info));
}

/// New rows are checked before old ones, so that of two rows that subsume each other the older stays.
void GroupScheduler::add_subsumption(Ops& step) {
  for (const RelationId subsumed : group_.relations) {
    if (!plan_.rewritten.roles[subsumed].lists_subsumed) continue;
    const size_t rows_compared = plan_.program().relations[subsumed].keep ? 1 : 2;
    for (size_t new_row = 0; new_row < rows_compared; ++new_row) {
      for (size_t rule = 0; rule < group_.rules.size(); ++rule) {
        if (group_.rules[rule].head != subsumed) continue;
        const Atom* atom = recursive_atoms(group_.rules[rule])[new_row];
        const TaskId version = tasks_[rule].add(MergeSink{{subsumed, Version::Pending}}, atom);
        if (new_row > 0) plan_.schedule.tasks[version].covered_by = {atom->relation};
        step.push_back({Run{version}});
      }
      step.push_back({Advance{subsumed}});
    }
  }
}

void GroupScheduler::add_versions(size_t rule, Strategy strategy, Loop& loop) {
  const RelationId head = group_.rules[rule].head;
  const MergeSink pending{{head, Version::Pending}};
  std::vector<RelationId> earlier;
  const std::vector<const Atom*> atoms = recursive_atoms(group_.rules[rule]);
  for (const Atom* atom : atoms) {
    // With autoinc, deriving a row again would make another.
    if ((strategy == Strategy::Bulk || atoms.size() > kMostVersions) && !is_impure(group_.rules[rule])) {
      loop.step.push_back({Run{tasks_[rule].add(pending)}});
      return;
    }
    const TaskId version = tasks_[rule].add(pending, atom);
    plan_.schedule.tasks[version].covered_by = earlier;
    loop.step.push_back({Run{version}});
    if (!has(earlier, atom->relation)) earlier.push_back(atom->relation);
    if (has_microsteps_)
      loop.microsteps.push_back(tasks_[rule].add(MicrostepSink{head, needs_small_values_}, atom));
  }
}

Loop GroupScheduler::make_loop() {
  Loop loop;
  choose_strategy(loop);
  needs_small_values_ = loop.can_fail = needs_small_values(plan_.rewritten, group_);
  add_subsumption(loop.step);
  const std::vector<Word> sensitive = values_that_void_monotonicity(plan_.rewritten, group_);
  for (const RelationId relation : group_.relations) {
    const Role& role = plan_.rewritten.roles[relation];
    plan_.schedule.relations[relation].timing_sensitive = sensitive;
    if (!role.lists_subsumed) loop.transitions.push_back({Transition::Kind::Merge, relation});
    if (role.classes_of) loop.step.push_back({Unite{{*role.classes_of, Version::Working}, relation}});
  }
  for (size_t rule = 0; rule < group_.rules.size(); ++rule) {
    loop.can_fail |= plan_.rewritten.fallibility().anywhere_in(group_.rules[rule]);
    if (!plan_.rewritten.roles[group_.rules[rule].head].lists_subsumed)
      add_versions(rule, plan_.schedule.loops[loop.id].strategy, loop);
  }
  return loop;
}

}  // namespace gyre
