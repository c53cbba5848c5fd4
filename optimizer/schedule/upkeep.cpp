// Each task is a rule of the group that starts from a few rows: changed ones, or suspects for its head.
#include "optimizer/schedule/upkeep.h"

#include "optimizer/rewrite/normalize.h"
#include "optimizer/schedule/changes.h"
#include "optimizer/schedule/tasks.h"

namespace gyre {
namespace {

using namespace logical;

/// An index is built for so many changes to come.
constexpr double kExpectedChanges = 200;

class UpkeepBuilder {
 public:
  UpkeepBuilder(Plan& plan, const Group& group, const RelationSet& changing, const std::optional<Loop>& loop)
      : plan_(plan), group_(group), changing_(changing), setting_{{}, {}, kExpectedChanges} {
    upkeep_.loop = loop;
    if (!loop) return;
    setting_.live = group.relations;
    const auto keeps = [&](RelationId relation) {
      return plan.program().relations[relation].keep.has_value();
    };
    // A better row can arrive after those that it leads to, and microsteps keep no order at all.
    if (!loop->microsteps.empty() || std::ranges::any_of(group.relations, keeps)) upkeep_.start.emplace();
    upkeep_.loop->microsteps.clear();
  }

  Upkeep build() {
    for (const Rule& rule : group_.rules) {
      upkeep_.may_round |= adds_floats(rule);
      follow_atoms(rule);
      for (const AggregatedAtom& atom : aggregated_atoms(rule)) follow_aggregated(rule, atom);
      confirm(rule);
      if (plan_.program().relations[rule.head].keep) refill(rule);
    }
    return std::move(upkeep_);
  }

 private:
  [[nodiscard]] bool is_own(const Atom& atom) const { return has(group_.relations, atom.relation); }

  /// The rule's last literal is the atom that reads `version`.
  Op driven(Rule rule, Version version, Version target = Version::Derived, bool ranks_premises = false) {
    const Rule& kept = plan_.upkeep_rules.emplace_back(std::move(rule));
    const Atom* delta = as_positive_atom(kept.body.back());
    std::vector<const Atom*> premises;
    for_each_atom(kept, [&](const Atom& atom, bool) {
      if (ranks_premises && &atom != delta && is_own(atom)) premises.push_back(&atom);
    });
    LoopSetting setting = setting_;
    if (version == Version::Solution) setting.replaced = {delta->relation};
    return {Run{RuleTasks(plan_, kept, std::move(setting))
                    .add_for_change({kept.head, target}, delta, version, std::move(premises))}};
  }

  void follow_atoms(const Rule& rule) {
    RuleTasks tasks(plan_, rule, setting_);
    const Read derived{rule.head, Version::Derived};
    size_t own_atoms = 0;
    for (const Literal& literal : rule.body) {
      const auto* atom = std::get_if<Atom>(&literal.node);
      if (atom != nullptr && is_own(*atom)) {
        upkeep_.spread.push_back({Run{tasks.add_for_change(derived, atom, Version::Working)}});
        ++own_atoms;
      } else if (atom == nullptr || !changing_.contains(atom->relation)) {
        continue;
      } else if (!atom->negated && std::ranges::any_of(atom->terms, is_wildcard) &&
                 std::ranges::count_if(rule.body, as_positive_atom) > 1) {
        follow_existence(rule, literal);
      } else if (!atom->negated) {
        upkeep_.derive.push_back({Run{tasks.add_for_change(derived, atom, Version::Added)}});
      } else {
        Rule unblocked = rule;
        unblocked.body.push_back({Atom{atom->relation, atom->terms}, literal.span});
        upkeep_.derive.push_back(driven(std::move(unblocked), Version::Removed));
      }
    }
    upkeep_.is_linear &= own_atoms <= 1;
    if (upkeep_.start && own_atoms == 0)
      upkeep_.start->push_back({Run{tasks.add_for_change(derived, nullptr, Version::Solution)}});
  }

  /// The list's columns are encoded as those that the body takes them from.
  RelationId add_group_list(const Rule& listing, const VariableSet& variables) {
    std::vector<Attribute> columns;
    RelationLayout layout;
    for (const VariableId variable : variables) {
      columns.push_back({listing.variables[variable].name, listing.variables[variable].type});
      for (const Literal& literal : listing.body) {
        const Atom& atom = std::get<Atom>(literal.node);
        const Columns places = columns_with(atom, variable);
        if (!places.empty() && layout.columns.size() < columns.size())
          layout.columns.push_back(plan_.schedule.relations[atom.relation].layout.columns[places.front()]);
      }
    }
    layout = set_layout(flat_layout(layout.columns));
    if (layout.arity() == 1 && layout.columns.front().domain) layout.storage = Storage::Array;
    const RelationId list = plan_.rewritten.add_relation(
        "changed groups of " + plan_.rewritten.bare_name_of(listing.head), listing.head, std::move(columns));
    plan_.schedule.relations.push_back({plan_.program().relations[list].schema, std::move(layout)});
    plan_.is_derived.push_back(1);
    upkeep_.group_lists.push_back(list);
    return list;
  }

  /// Lists the values that `body` gives the variables, and runs the rule for those. The last atom of `body`
  /// reads `version`.
  void follow_listed(const Rule& rule, const VariableSet& variables, std::vector<Literal> body,
                     Version version) {
    Rule listing{rule.head, {}, std::move(body), rule.variables, rule.span};
    for (const VariableId variable : variables)
      listing.arguments.push_back(variable_expression(rule, variable));
    listing.head = add_group_list(listing, variables);
    normalize(listing, plan_.rewritten);
    Rule again = rule;
    again.body.push_back(atom_like_head(listing, listing.head));
    upkeep_.groups.push_back(driven(std::move(listing), version, Version::Solution));
    upkeep_.derive.push_back(driven(std::move(again), Version::Solution));
  }

  /// Of the rows that differ only at a wildcard, just the first to come and the last to go concern the rule.
  void follow_existence(const Rule& rule, const Literal& literal) {
    Literal none_left = literal;
    std::get<Atom>(none_left.node).negated = true;
    follow_listed(rule, variables_of(literal), {none_left, literal}, Version::Removed);
  }

  void follow_aggregated(const Rule& rule, const AggregatedAtom& own) {
    const Atom& atom = *own.atom;
    if (!changing_.contains(atom.relation)) return;
    if (own.group.empty()) return upkeep_.unfollowed.push_back(atom.relation);
    std::vector body = mapped(own.links, [](const Literal* link) { return *link; });
    body.push_back({Atom{atom.relation, atom.terms}, rule.span});
    follow_listed(rule, own.group, std::move(body), atom.negated ? Version::Removed : Version::Added);
  }

  /// The rule, for heads that agree with a suspect in these columns.
  static Rule for_suspects(Rule rule, const Columns& columns) {
    Atom suspect{rule.head, std::vector<Term>(rule.arguments.size())};
    for (const uint32_t column : columns) {
      Expression& argument = rule.arguments[column];
      if (const auto* constant = std::get_if<Constant>(&argument.node)) {
        suspect.terms[column] = *constant;
        continue;
      }
      if (as_variable(argument) == nullptr) {
        const Expression variable = variable_expression(rule, add_variable(rule, argument.type));
        rule.body.push_back(equality(variable, std::exchange(argument, variable)));
      }
      suspect.terms[column] = *as_variable(argument);
    }
    rule.body.push_back({std::move(suspect), rule.span});
    return rule;
  }

  void confirm(const Rule& rule) {
    Rule proof = for_suspects(rule, plan_.schedule.relations[rule.head].layout.all_columns());
    for_each_atom(proof, [&](Atom& atom, bool) {
      if (is_own(atom)) name_wildcards(atom, proof, plan_.program());
    });
    upkeep_.confirm.push_back(driven(std::move(proof), Version::Suspect, Version::Derived, true));
  }

  void refill(const Rule& rule) {
    upkeep_.refill.push_back(
        driven(for_suspects(rule, plan_.schedule.relations[rule.head].layout.keys), Version::Suspect));
  }

  Plan& plan_;
  const Group& group_;
  const RelationSet& changing_;
  LoopSetting setting_;
  Upkeep upkeep_;
};

}  // namespace

std::optional<UpkeepId> add_upkeep(Plan& plan, const Group& group, const RelationSet& changing,
                                   const std::optional<Loop>& loop) {
  const auto has_base_rows = [&](RelationId relation) { return plan.rewritten.has_base_rows(relation); };
  if (std::ranges::any_of(group.relations, has_base_rows) || why_not_followed(plan.rewritten, group))
    return std::nullopt;
  return plan.schedule.upkeeps.add(UpkeepBuilder(plan, group, changing, loop).build());
}

}  // namespace gyre
