#include "optimizer/rewrite/linearize.h"

#include <fmt/core.h>

namespace gyre {
namespace {

using namespace logical;

/// The group's only recursive rule, if that is transitive.
Rule* transitive_rule(Group& group) {
  const auto is_recursive = [&](const Rule& rule) { return reads_any(rule, group.relations); };
  if (group.relations.size() != 1 || std::ranges::count_if(group.rules, is_recursive) != 1) return nullptr;
  Rule& rule = *std::ranges::find_if(group.rules, is_recursive);
  const auto is_own_atom = [&](const Literal& literal) {
    return as_positive_atom(literal) != nullptr && as_positive_atom(literal)->relation == rule.head;
  };
  if (rule.body.size() != 2 || !std::ranges::all_of(rule.body, is_own_atom)) return nullptr;
  return is_transitive(rule, *as_positive_atom(rule.body.front()), *as_positive_atom(rule.body.back()))
             ? &rule
             : nullptr;
}

/// Leaves the closure in the group, and returns the group of its steps.
Group extract_steps(Rewritten& rewritten, Group& group, const Rule& transitive) {
  const RelationId closure = transitive.head;
  const Relation& declared = rewritten.program.relations[closure];
  Group steps{{rewritten.add_relation("steps of " + declared.schema.name, closure, declared.schema.columns)},
              {}};
  const RelationId step = steps.relations.front();
  std::swap(rewritten.roles[step].base_of, rewritten.roles[closure].base_of);
  Rule first = rule_of_variables(rewritten.program, closure);
  first.body = {atom_like_head(first, step)};
  // The first column stays the pivot where it can be one, so that an output can be streamed.
  Rule further = transitive;
  const bool starts_left = is_variable(std::get<Atom>(further.body.front().node).terms.front(),
                                       *as_variable(further.arguments.front()));
  std::get<Atom>((starts_left ? further.body.back() : further.body.front()).node).relation = step;
  for (Rule& rule : group.rules) {
    if (&rule != &transitive) steps.rules.emplace_back(std::move(rule)).head = step;
  }
  group.rules = {std::move(first), std::move(further)};
  return steps;
}

}  // namespace

bool is_transitive(const Rule& rule, const Atom& left, const Atom& right) {
  const IdVector<VariableId, uint32_t> occurrences = count_occurrences(rule);
  std::vector<const Term*> starts;
  std::vector<const Term*> ends;
  for (size_t column = 0; column < rule.arguments.size(); ++column) {
    const VariableId* variable = as_variable(rule.arguments[column]);
    if (variable == nullptr) return false;
    const bool from_left = is_variable(left.terms[column], *variable);
    const bool from_right = is_variable(right.terms[column], *variable);
    if (!from_left && !from_right) return false;
    if (occurrences[*variable] != (from_left && from_right ? 3 : 2)) return false;
    if (!from_right) starts.push_back(&right.terms[column]);
    if (!from_left) ends.push_back(&left.terms[column]);
  }
  return starts.size() == 1 && ends.size() == 1 && as_variable(*starts.front()) != nullptr &&
         is_variable(*ends.front(), *as_variable(*starts.front()));
}

void linearize_closures(Rewritten& rewritten) {
  std::vector<Stratum>& strata = rewritten.program.strata;
  const RelationSet of_blocks = block_relations(rewritten.program);
  for (size_t stratum = strata.size(); stratum-- > 0;) {
    auto* group = std::get_if<Group>(&strata[stratum]);
    const Rule* transitive = group != nullptr && group->recursive ? transitive_rule(*group) : nullptr;
    if (transitive == nullptr) continue;
    const RelationId closure = transitive->head;
    if (!is_ordinary(rewritten, closure) || rewritten.program.relations[closure].keep ||
        of_blocks.contains(closure))
      continue;
    rewritten.notes.push_back(
        fmt::format("the closure {} grows by one step at a time", rewritten.name_of(closure)));
    Group steps = extract_steps(rewritten, *group, *transitive);
    strata.insert(strata.begin() + static_cast<ptrdiff_t>(stratum), std::move(steps));
  }
}

}  // namespace gyre
