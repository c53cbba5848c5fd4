#include "optimizer/rewrite/special_relations.h"

#include "optimizer/plan/algebra.h"
#include "optimizer/rewrite/class_witnesses.h"
#include "optimizer/rewrite/normalize.h"

#include <fmt/core.h>

#include <set>

namespace gyre {
namespace {

using namespace logical;

/// `0 = count : { body }`
void add_none_of(std::vector<Literal> body, std::vector<Literal>& scope, Rule& rule) {
  const VariableId count = add_variable(rule, kNumberType);
  scope.push_back({Aggregate{Aggregator::Count, count, {}, std::move(body), {}}, rule.span});
  scope.push_back(equality(variable_expression(rule, count), {Constant{0}, kNumberType, rule.span}));
}

/// The comparator that holds between the better row's value in a column and the worse row's, with that
/// column, if the literal says no more than that.
std::optional<std::pair<uint32_t, Comparator>> as_column_test(const Literal& literal,
                                                              const Subsumption& subsumption) {
  const auto* test = std::get_if<Comparison>(&literal.node);
  for (uint32_t column = 0; test != nullptr && column < subsumption.worse.size(); ++column) {
    const VariableId worse = subsumption.worse[column];
    const VariableId better = subsumption.better[column];
    if (is_variable(test->left, better) && is_variable(test->right, worse))
      return std::pair(column, test->comparator);
    if (is_variable(test->left, worse) && is_variable(test->right, better))
      return std::pair(column, mirrored(test->comparator));
  }
  return std::nullopt;
}

Rule best_value_rule(const Subsumption& subsumption, const KeepWithTies& ties, RelationId all,
                     RelationId best) {
  Rule rule{best, {}, {}, subsumption.variables, subsumption.span};
  Atom row{all, std::vector<Term>(subsumption.worse.size())};
  for (const uint32_t column : ties.columns) {
    row.terms[column] = subsumption.worse[column];
    rule.arguments.push_back(variable_expression(rule, subsumption.worse[column]));
  }
  rule.body = {{std::move(row), rule.span}};
  return rule;
}

Rule subsumed_rule(const Subsumption& subsumption, RelationId all, RelationId subsumed) {
  Rule rule{subsumed, {}, {}, subsumption.variables, subsumption.span};
  std::vector<Literal> same;
  for (size_t column = 0; column < subsumption.worse.size(); ++column) {
    rule.arguments.push_back(variable_expression(rule, subsumption.worse[column]));
    same.push_back(equality(rule.arguments.back(), variable_expression(rule, subsumption.better[column])));
  }
  const std::vector<Term> better(subsumption.better.begin(), subsumption.better.end());
  rule.body = {
      atom_like_head(rule, all), {Atom{all, better}, rule.span}, {Atom{subsumed, better, true}, rule.span}};
  rule.body.insert(rule.body.end(), subsumption.body.begin(), subsumption.body.end());
  add_none_of(std::move(same), rule.body, rule);
  return rule;
}

class SpecialRelations {
 public:
  explicit SpecialRelations(Rewritten& rewritten) : rewritten_(rewritten), program_(rewritten.program) {
    for_each_state(program_, [&](const BlockState& state) { advanced_.insert(state.current); });
  }

  void lower() {
    std::vector<Stratum> strata;
    for (Stratum& stratum : program_.strata) {
      if (auto* block = std::get_if<Block>(&stratum)) {
        std::vector<Group> groups;
        for (Group& group : block->groups)
          std::ranges::move(lower(std::move(group)), std::back_inserter(groups));
        block->groups = std::move(groups);
        strata.push_back(std::move(stratum));
      } else {
        std::ranges::move(lower(std::get<Group>(std::move(stratum))), std::back_inserter(strata));
      }
    }
    for (Group& group : counts_) strata.emplace_back(std::move(group));
    program_.strata = std::move(strata);
  }

 private:
  /// The group, and after it one for each of its special relations.
  std::vector<Group> lower(Group group) {
    std::vector<Group> groups(1);
    for (const RelationId relation : std::vector(group.relations)) {
      if (program_.relations[relation].equivalence) {
        groups.push_back({{relation}, {lower_equivalence(group, relation)}});
      } else if (!program_.relations[relation].subsumptions.empty()) {
        groups.push_back({{relation}, {lower_subsumption(group, relation)}});
      }
    }
    groups.front() = std::move(group);
    for (Group& lowered : groups) {
      for (Rule& rule : lowered.rules) read_classes(rule);
    }
    pair_with_witnesses(rewritten_, groups.front());
    // A block replaces the rows of its state, which then have no classes.
    std::erase_if(members_, [&](const auto& entry) { return advanced_.contains(entry.first); });
    return groups;
  }

  /// Moves the relation's place in the group, with its rules and base rows, to a new relation.
  RelationId take_place(Group& group, RelationId relation, const std::string& name) {
    const RelationId taker = add_like(relation, name);
    std::swap(rewritten_.roles[taker].base_of, rewritten_.roles[relation].base_of);
    std::swap(program_.relations[taker].size_limit, program_.relations[relation].size_limit);
    std::ranges::replace(group.relations, relation, taker);
    for (Rule& rule : group.rules) rule.head = rule.head == relation ? taker : rule.head;
    group.recursive = true;
    return taker;
  }

  RelationId add_like(RelationId relation, const std::string& name) {
    const Relation& declared = program_.relations[relation];
    return rewritten_.add_relation(name + " " + declared.schema.name, relation, declared.schema.columns);
  }

  Rule lower_subsumption(Group& group, RelationId relation) {
    const RelationId all = take_place(group, relation, "all");
    // A size limit ends the loop before the helper has seen the last rows, which a join would then lose.
    const bool is_limited = std::ranges::any_of(
        group.relations, [&](RelationId own) { return program_.relations[own].size_limit.has_value(); });
    const std::optional<KeepWithTies> ties =
        is_limited ? std::nullopt : as_keep_with_ties(program_.relations[relation].subsumptions);
    const RelationId helper = ties ? add_best_values(relation, *ties) : add_like(relation, "subsumed");
    rewritten_.roles[helper].lists_subsumed = true;
    group.relations.push_back(helper);
    const auto is_left = [&](const std::vector<Term>& row, SourceSpan span) -> Literal {
      if (!ties) return {Atom{helper, row, true}, span};
      return {Atom{helper, mapped(ties->columns, [&](uint32_t column) { return row[column]; })}, span};
    };
    for (Rule& rule : group.rules) {
      std::vector<Literal> checks;
      for_each_atom(rule, [&](Atom& atom, bool) {
        if (atom.relation != relation) return;
        for (size_t column = 0; column < atom.terms.size(); ++column) {
          if (is_wildcard(atom.terms[column]))
            atom.terms[column] = add_variable(rule, program_.relations[all].schema.columns[column].type);
        }
        atom.relation = all;
        checks.push_back(is_left(atom.terms, rule.span));
      });
      std::ranges::move(checks, std::back_inserter(rule.body));
    }
    for (const Subsumption& subsumption : program_.relations[relation].subsumptions) {
      group.rules.push_back(ties ? best_value_rule(subsumption, *ties, all, helper)
                                 : subsumed_rule(subsumption, all, helper));
    }
    Rule remaining = rule_of_variables(program_, relation);
    remaining.body = {atom_like_head(remaining, all)};
    remaining.body.push_back(is_left(std::get<Atom>(remaining.body.front().node).terms, remaining.span));
    return remaining;
  }

  RelationId add_best_values(RelationId relation, const KeepWithTies& ties) {
    const Schema schema = program_.relations[relation].schema;
    const RelationId best = rewritten_.add_relation(
        "best of " + schema.name, relation,
        mapped(ties.columns, [&](uint32_t column) { return schema.columns[column]; }));
    program_.relations[best].keep = Keep{ties.merge, {static_cast<uint32_t>(ties.columns.size() - 1)}};
    rewritten_.notes.push_back(
        fmt::format("the subsumption of {} is keep {}({}) with ties: {} has each key's value", schema.name,
                    ties.merge == Merge::Least ? "min" : "max", schema.columns[ties.columns.back()].name,
                    rewritten_.name_of(best)));
    return best;
  }

  Rule lower_equivalence(Group& group, RelationId relation) {
    const RelationId pairs = take_place(group, relation, "pairs of");
    const RelationId members = add_like(relation, "classes of");
    program_.relations[members].schema.columns = {
        {"leader", program_.relations[relation].schema.columns[0].type},
        {"element", program_.relations[relation].schema.columns[0].type}};
    rewritten_.roles[members].classes_of = pairs;
    group.relations.push_back(members);
    members_.emplace(relation, members);
    if (!advanced_.contains(relation)) count_without_listing(relation);
    Rule listing = rule_of_variables(program_, relation);
    listing.body = {atom_like_head(listing, relation)};
    return listing;
  }

  void count_without_listing(RelationId relation) {
    for (ScheduledOutput& output : rewritten_.outputs) {
      if (output.directive.relation != relation || !output.directive.size_only) continue;
      Rule rule = counting_rule(rewritten_, output);
      read_classes(rule);
      counts_.push_back({{rule.head}, {std::move(rule)}});
    }
  }

  void read_classes(Rule& rule) {
    // Each pair gets an autoinc of its own, so a wildcard must still range over the class.
    for (Literal& literal : rule.body) {
      const Atom* atom = as_positive_atom(literal);
      if (atom != nullptr && members_.contains(atom->relation) && is_impure(rule))
        name_wildcards(std::get<Atom>(literal.node), rule, program_);
    }
    read_classes(rule.body, rule);
    find_outer_variables(rule);
  }

  void read_classes(std::vector<Literal>& body, Rule& rule) {
    std::vector<Literal> rewritten;
    for (Literal& literal : body) {
      if (auto* aggregate = std::get_if<Aggregate>(&literal.node)) read_classes(aggregate->body, rule);
      const auto* atom = std::get_if<Atom>(&literal.node);
      const auto found = atom != nullptr ? members_.find(atom->relation) : members_.end();
      if (found == members_.end()) {
        rewritten.push_back(std::move(literal));
        continue;
      }
      const bool joins = std::ranges::none_of(atom->terms, is_wildcard);
      const Term leader =
          joins ? Term(add_variable(rule, program_.relations[atom->relation].schema.columns[0].type))
                : Wildcard{};
      std::vector<Literal> members;
      for (const Term& element : atom->terms) {
        if (!is_wildcard(element)) members.push_back({Atom{found->second, {leader, element}}, literal.span});
      }
      if (members.empty()) members.push_back({Atom{found->second, {leader, leader}}, literal.span});
      if (atom->negated) {
        add_none_of(std::move(members), rewritten, rule);
      } else {
        std::ranges::move(members, std::back_inserter(rewritten));
      }
    }
    body = std::move(rewritten);
  }

  Rewritten& rewritten_;
  Program& program_;
  std::set<RelationId> advanced_;
  std::map<RelationId, RelationId> members_;
  std::vector<Group> counts_;
};

}  // namespace

std::optional<KeepWithTies> as_keep_with_ties(const std::vector<Subsumption>& subsumptions) {
  if (subsumptions.size() != 1) return std::nullopt;
  std::set<uint32_t> key;
  std::optional<std::pair<uint32_t, Comparator>> order;
  for (const Literal& literal : subsumptions.front().body) {
    const auto test = as_column_test(literal, subsumptions.front());
    if (test && test->second == Comparator::Equal) {
      key.insert(test->first);
    } else if (test && !order && (test->second == Comparator::Less || test->second == Comparator::Greater)) {
      order = test;
    } else {
      return std::nullopt;
    }
  }
  if (!order || key.contains(order->first)) return std::nullopt;
  KeepWithTies keep{{key.begin(), key.end()},
                    order->second == Comparator::Less ? Merge::Least : Merge::Greatest};
  keep.columns.push_back(order->first);
  return keep;
}

void lower_special_relations(Rewritten& rewritten) { SpecialRelations(rewritten).lower(); }

}  // namespace gyre
