#include "optimizer/rewrite/survey.h"

#include "optimizer/plan/usage.h"

namespace gyre {
namespace {

using namespace logical;

/// Without ids, a larger join could cost more than the ids save.
constexpr size_t kMostJoinedAtoms = 2;

/// A resumed run's survey must also list the values that an earlier run has saved.
bool is_repeatable(const Rule& rule, const Rewritten& rewritten) {
  bool repeats = !is_impure(rule) && !calls_functor(rule) && !adds_floats(rule) && !takes_ordinals(rule);
  for_each_expression_of_rule(rule, [&](const Expression& part) { repeats &= !rewritten.is_context(part); });
  return repeats;
}

class SurveyBuilder {
 public:
  SurveyBuilder(Rewritten& rewritten, Domains& domains) : rewritten_(rewritten), domains_(domains) {
    for_each_group(rewritten.program,
                   [&](const Group& group) { groups_.emplace(group.relations.front(), &group); });
  }

  Survey build() {
    std::map<DomainId, Group> lists;
    for (const ComputedColumn& computed : domains_.computed) {
      Rule rule = *computed.rule;
      if (!has(survey_.serves, rule.head)) survey_.serves.push_back(rule.head);
      Group& list = lists[domains_.columns[rule.head][computed.column].domain.value()];
      if (list.relations.empty()) {
        const Schema& schema = rewritten_.program.relations[rule.head].schema;
        list.relations = {add("values of ", rule.head, {schema.columns[computed.column]})};
      }
      rule.arguments = {rule.arguments[computed.column]};
      list.rules.push_back(over_copies(std::move(rule), list.relations.front()));
    }
    for (auto& [domain, list] : lists) {
      domains_.domains[domain].surveyed = list.relations.front();
      added_.push_back(std::move(list));
    }
    std::vector<Stratum>& strata = rewritten_.program.strata;
    strata.insert(strata.begin(), added_.begin(), added_.end());
    return std::move(survey_);
  }

 private:
  RelationId add(const std::string& role, RelationId served, const std::vector<Attribute>& columns) {
    domains_.columns.push_back(plain_columns(columns, rewritten_.program.types));
    const RelationId relation = rewritten_.add_relation(role + rewritten_.name_of(served), served, columns);
    survey_.stage.writes.push_back(relation);
    return relation;
  }

  Rule over_copies(Rule rule, RelationId head) {
    rule.head = head;
    for_each_atom(rule, [&](Atom& atom, bool) { atom.relation = copy_of(atom.relation); });
    return rule;
  }

  RelationId copy_of(RelationId original) {
    if (const auto known = copies_.find(original); known != copies_.end()) return known->second;
    const RelationId copy = add("surveyed ", original, rewritten_.program.relations[original].schema.columns);
    rewritten_.program.relations[copy].keep = rewritten_.program.relations[original].keep;
    rewritten_.roles[copy].base_of = rewritten_.roles[original].base_of;
    copies_.emplace(original, copy);
    Group group{{copy}, {}};
    for (const Rule& rule : groups_.at(original)->rules) group.rules.push_back(over_copies(rule, copy));
    added_.push_back(std::move(group));
    return copy;
  }

  Rewritten& rewritten_;
  Domains& domains_;
  std::map<RelationId, const Group*> groups_;
  std::map<RelationId, RelationId> copies_;  ///< By original.
  std::vector<Group> added_;
  Survey survey_;
};

}  // namespace

RuleSet surveyable_rules(const Rewritten& rewritten) {
  const RelationSet of_blocks = block_relations(rewritten.program);
  RelationSet copyable;
  RuleSet rules;
  for (const Stratum& stratum : rewritten.program.strata) {
    const auto* group = std::get_if<Group>(&stratum);
    if (group == nullptr) continue;
    const RelationId relation = group->relations.front();
    bool can_copy = !group->recursive && is_ordinary(rewritten, relation) && !of_blocks.contains(relation);
    for (const Rule& rule : group->rules) {
      size_t joined = 0;
      bool can_survey = is_repeatable(rule, rewritten);
      for_each_atom(rule, [&](const Atom& atom, bool) {
        joined += atom.negated ? 0 : 1;
        can_survey &= copyable.contains(atom.relation) && joined <= kMostJoinedAtoms;
      });
      if (can_survey) rules.insert(&rule);
      can_copy &= can_survey;
    }
    if (can_copy) copyable.insert(relation);
  }
  return rules;
}

Survey add_survey(Rewritten& rewritten, Domains& domains) {
  return SurveyBuilder(rewritten, domains).build();
}

}  // namespace gyre
