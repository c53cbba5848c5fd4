#include "optimizer/rewrite/constants.h"

#include <fmt/core.h>

#include "optimizer/rewrite/either_end.h"
#include "optimizer/rewrite/factoring.h"
#include "optimizer/rewrite/hoisting.h"
#include "optimizer/rewrite/merged_starts.h"
#include "optimizer/rewrite/unit_readers.h"

namespace gyre {
namespace {

using namespace logical;

/// Finds the relations of one column that have only their own base rows, and moves them to the front, where
/// any group can read them.
RelationSet hoist_lists(Rewritten& rewritten, const RelationSet& of_blocks) {
  std::vector<Stratum>& strata = rewritten.program.strata;
  RelationSet lists;
  for (auto stratum = strata.begin(); stratum != strata.end(); ++stratum) {
    const auto* group = std::get_if<Group>(&*stratum);
    if (group == nullptr || group->recursive || !group->rules.empty()) continue;
    const RelationId relation = group->relations.front();
    if (rewritten.program.relations[relation].schema.columns.size() != 1 ||
        rewritten.roles[relation].base_of != relation || of_blocks.contains(relation)) {
      continue;
    }
    std::rotate(strata.begin() + std::ssize(lists), stratum, stratum + 1);
    lists.insert(relation);
  }
  return lists;
}

/// With one value, the pivots need not be stored.
void slice(Rewritten& rewritten, std::vector<Group>& groups, const Pivots& pivots, const Expression& value) {
  const Slices slices(rewritten, pivots);
  for (Group& group : groups) {
    for (Rule& rule : group.rules) {
      const Expression own = slices.derive(rule);
      const bool holds = is_unused(own, rule) || is_same_fixed_value(own, value);
      if (!holds) rule.body.push_back(equality(own, value));
    }
    for (RelationId& relation : group.relations) relation = slices.of(relation);
  }
  for_each_rule(rewritten.program, [&](Rule& rule) { slices.read(rule); });
}

/// Restricts one recursive group to what its readers ask for.
class Restriction {
 public:
  Restriction(Rewritten& rewritten, size_t stratum, const Sources& sources)
      : rewritten_(rewritten),
        program_(rewritten.program),
        sources_(sources),
        stratum_(stratum),
        group_(std::get<Group>(rewritten.program.strata[stratum])),
        first_(group_.relations.front()) {
    const size_t arity = program_.relations[first_].schema.columns.size();
    for (uint32_t column = 0; column < arity; ++column) add_question(column);
  }

  void apply() {
    if (!restrict_to_constants() && !merge_a_column()) {
      // A pivot's values may be nearly all, so another column can still help.
      for (Question& question : questions_) {
        if (question.is_pivot) restrict(question);
      }
      if (!search_from_either_end()) restrict_by_demand();
      if (groups_.empty()) return;
      if (!group_.relations.empty()) groups_.push_back(std::move(group_));
    }
    replace_group(rewritten_, stratum_, std::move(groups_));
  }

 private:
  /// A column that all readers limit.
  struct Question {
    uint32_t column;
    bool is_pivot;
    std::optional<Demand> demand;
    Asked asked;
  };

  void add_question(uint32_t column) {
    const std::optional<Pivots> pivots = find_pivots(program_, group_, column);
    std::optional<Demand> demand = pivots ? Demand{*pivots, {}} : find_demand(rewritten_, group_, column);
    if (!demand && !can_factor(rewritten_, group_, column)) return;
    const Pivots columns = demand ? demand->columns : Pivots{{first_, column}};
    if (std::optional<Asked> asked = find_asked(rewritten_, group_, columns, sources_))
      questions_.push_back({column, pivots.has_value(), std::move(demand), std::move(*asked)});
  }

  void note(const Question& question, std::string_view more = "") {
    for (const RelationId relation : group_.relations) rewritten_.roles[relation].is_restricted = true;
    rewritten_.notes.push_back(fmt::format(
        "{} is computed only for the values that its readers have in {}{}", rewritten_.name_of(first_),
        program_.relations[first_].schema.columns[question.column].name, more));
  }

  /// A few values, in a column where they lead to no others, leave nothing to gain.
  bool restrict_to_constants() {
    const auto found = std::ranges::find_if(questions_, [&](const Question& own) {
      return own.asked.rules.empty() && (own.is_pivot || (!program_.relations[first_].keep &&
                                                          can_factor(rewritten_, group_, own.column)));
    });
    if (found == questions_.end()) return false;
    const std::vector<Expression>& values = found->asked.values;
    Pivots pivots = found->is_pivot ? found->demand->columns : Pivots{{first_, found->column}};
    if (found->is_pivot && values.size() > 1) {
      restrict(*found);
    } else {
      note(*found);
    }
    if (found->is_pivot) {
      groups_.push_back(std::exchange(group_, {}));
    } else {
      groups_ = factor(rewritten_, std::exchange(group_, {}), pivots, found->asked, false);
    }
    if (values.size() == 1) slice(rewritten_, groups_, pivots, values.front());
    return true;
  }

  bool merge_a_column() {
    for (uint32_t column = 0; groups_.empty() && column < program_.relations[first_].schema.columns.size();
         ++column)
      groups_ = merge_starts(rewritten_, group_, column, sources_);
    return !groups_.empty();
  }

  void restrict(const Question& question) {
    note(question);
    groups_.push_back(restrict_to_demand(rewritten_, group_, *question.demand, question.asked));
  }

  /// The choice counts rows, so what follows it cannot follow changes. Nor can a decomposed fixpoint.
  bool would_follow_changes() {
    if (std::ranges::none_of(program_.relations, &Relation::grows)) return false;
    for (uint32_t column = 0; column < program_.relations[first_].schema.columns.size(); ++column) {
      const std::optional<Pivots> pivots = find_pivots(program_, group_, column);
      if (pivots && find_unit_readers(rewritten_, stratum_, *pivots)) return false;
    }
    return true;
  }

  bool search_from_either_end() {
    const auto found = std::ranges::find_if(questions_, [&](const Question& own) {
      return !own.is_pivot && can_start_at_either_end(rewritten_, group_, own.column);
    });
    if (found == questions_.end() || would_follow_changes()) return false;
    note(*found, ", by a search from each if they are few");
    std::ranges::move(start_at_either_end(rewritten_, std::exchange(group_, {}), found->column, found->asked,
                                          found->demand),
                      std::back_inserter(groups_));
    return true;
  }

  /// Whether the program has another instance of the group's component.
  [[nodiscard]] bool may_be_twin() const {
    const SourceSpan own = program_.relations[first_].span;
    return std::ranges::count_if(program_.relations, [&](const Relation& other) {
             return !other.schema.is_helper && other.span == own;
           }) > 1;
  }

  [[nodiscard]] bool is_derived(const Rule& asking) const {
    const Atom* atom = as_positive_atom(asking.body.front());
    return asking.body.size() > 1 || atom == nullptr || !sources_.lists.contains(atom->relation);
  }

  /// Demand can spread to most values, and does so the less the fewer it starts from.
  void restrict_by_demand() {
    // Twins surely save work, and a restricted group is none.
    std::erase_if(questions_, [&](const Question& own) {
      const auto derives = [&](const Rule& rule) { return is_derived(rule); };
      return own.is_pivot || !own.demand || (std::ranges::any_of(own.asked.rules, derives) && may_be_twin());
    });
    const auto best =
        std::ranges::min_element(questions_, {}, [](const Question& own) { return own.asked.rules.size(); });
    if (best != questions_.end()) restrict(*best);
  }

  Rewritten& rewritten_;
  const Program& program_;
  const Sources& sources_;
  size_t stratum_;
  Group& group_;  ///< Empty once `groups_` has it.
  RelationId first_;
  std::vector<Question> questions_;
  std::vector<Group> groups_;
};

}  // namespace

void push_constants(Rewritten& rewritten) {
  const std::vector<Stratum>& strata = rewritten.program.strata;
  RelationSet held_whole = block_relations(rewritten.program);
  Sources sources{hoist_lists(rewritten, held_whole), {}, {}};
  held_whole.merge(wanted_relations(rewritten.program));
  for (size_t stratum = 0; stratum < strata.size(); ++stratum) {
    const Group* group = divisible_group(rewritten, stratum, held_whole);
    if (group != nullptr && rewritten.program.relations[group->relations.front()].schema.columns.size() > 1)
      sources.undecided.insert(group->relations.begin(), group->relations.end());
  }
  // Backwards, since a group that has been restricted may then ask an earlier one for less.
  for (size_t stratum = strata.size(); stratum-- > 0;) {
    const auto* group = std::get_if<Group>(&strata[stratum]);
    if (group == nullptr || !sources.undecided.contains(group->relations.front())) continue;
    for (const RelationId relation : group->relations) sources.undecided.erase(relation);
    sources.late = late_relations(rewritten, stratum);
    Restriction(rewritten, stratum, sources).apply();
  }
}

}  // namespace gyre
