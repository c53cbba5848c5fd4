#include "optimizer/rewrite/demand.h"

namespace gyre {
namespace {

using namespace logical;
using Chains = std::map<VariableId, Literals>;

/// A longer chain could be a larger join than any that the rule itself would run.
constexpr size_t kLongestChain = 2;

/// For each variable that atoms outside the group connect with `start`, the fewest such atoms.
Chains chains_from(VariableId start, const Rule& rule, const Group& group) {
  Chains chains{{start, {}}};
  for (size_t length = 0; length < kLongestChain; ++length) {
    for (const auto& [known, chain] : Chains(chains)) {
      for (const Literal& literal : rule.body) {
        const Atom* atom = as_positive_atom(literal);
        if (atom == nullptr || has(group.relations, atom->relation) || !variables_of(literal).contains(known))
          continue;
        for (const VariableId variable : variables_of(literal)) {
          if (const auto [entry, is_new] = chains.emplace(variable, chain); is_new)
            entry->second.push_back(&literal);
        }
      }
    }
  }
  return chains;
}

/// Adds the chain, and the rule's atoms and comparisons that only filter it.
void add_with_filters(const Literals& chain, const Rule& rule, const Group& group,
                      const Fallibility& can_fail, std::vector<Literal>& body) {
  VariableSet bound;
  for (const Literal* link : chain) bound.merge(variables_of(*link));
  for (const Literal& literal : rule.body) {
    const auto* atom = std::get_if<Atom>(&literal.node);
    const bool can_filter = atom != nullptr
                                ? !has(group.relations, atom->relation)
                                : std::holds_alternative<Comparison>(literal.node) && !can_fail(literal);
    if (can_filter && std::ranges::includes(bound, variables_of(literal))) body.push_back(literal);
  }
}

/// Gives columns to the group's relations that the rule reads. False if an atom has none that a chain
/// reaches.
bool follow_demand(const Rule& rule, const Group& group, const Fallibility& can_fail, Demand& demand) {
  const VariableId* asked = as_variable(rule.arguments[demand.columns.at(rule.head)]);
  const Chains chains = asked != nullptr ? chains_from(*asked, rule, group) : Chains();
  const auto is_reached = [&](const Term& term) {
    return as_variable(term) != nullptr && chains.contains(*as_variable(term));
  };
  for (const Literal& literal : rule.body) {
    const Atom* atom = as_positive_atom(literal);
    if (atom == nullptr || !has(group.relations, atom->relation)) continue;
    const auto first =
        static_cast<uint32_t>(std::ranges::find_if(atom->terms, is_reached) - atom->terms.begin());
    if (first == atom->terms.size()) return false;
    const Term& term = atom->terms[demand.columns.emplace(atom->relation, first).first->second];
    if (!is_reached(term)) return false;
    if (is_variable(term, *asked)) continue;
    Rule& leads = demand.rules.emplace_back(Rule{{},
                                                 {variable_expression(rule, *as_variable(term))},
                                                 {{Atom{{}, {*asked}}, rule.span}},
                                                 rule.variables,
                                                 rule.span});
    add_with_filters(chains.at(*as_variable(term)), rule, group, can_fail, leads.body);
  }
  return true;
}

}  // namespace

std::optional<Demand> find_demand(const Rewritten& rewritten, const Group& group, uint32_t column) {
  const Program& program = rewritten.program;
  Demand demand{{{group.relations.front(), column}}, {}};
  for (size_t known = 0; known < demand.columns.size();) {
    known = demand.columns.size();
    demand.rules.clear();
    for (const Rule& rule : group.rules) {
      if (demand.columns.contains(rule.head) && !follow_demand(rule, group, rewritten.fallibility(), demand))
        return std::nullopt;
    }
  }
  const TypeId type = program.relations[group.relations.front()].schema.columns[column].type;
  for (const auto& [relation, asked] : demand.columns) {
    const Relation& declared = program.relations[relation];
    if (declared.schema.columns[asked].type != type || (declared.keep && has(declared.keep->columns, asked)))
      return std::nullopt;
  }
  return demand.columns.size() == group.relations.size() ? std::optional(std::move(demand)) : std::nullopt;
}

Group restrict_to_demand(Rewritten& rewritten, Group& group, Demand demand, Asked questions) {
  const Pivots& pivots = demand.columns;
  const RelationId first = group.relations.front();
  const Relation declared = rewritten.program.relations[first];
  const RelationId asked = rewritten.add_relation("asked of " + rewritten.bare_name_of(first), first,
                                                  {declared.schema.columns[pivots.at(first)]});
  for (Rule& rule : group.rules) {
    if (demand.rules.empty() && reads_any(rule, group.relations)) continue;
    const Expression& own = rule.arguments[pivots.at(rule.head)];
    const VariableId variable =
        as_variable(own) != nullptr ? *as_variable(own) : add_variable(rule, own.type);
    if (as_variable(own) == nullptr) rule.body.push_back(equality(variable_expression(rule, variable), own));
    rule.body.push_back({Atom{asked, {variable}}, rule.span});
  }
  Group listing{{asked}, std::move(demand.rules)};
  listing.recursive = !listing.rules.empty();
  for (Rule& rule : listing.rules) rule.head = std::get<Atom>(rule.body.front().node).relation = asked;
  std::ranges::move(rules_for(asked, std::move(questions)), std::back_inserter(listing.rules));
  return listing;
}

}  // namespace gyre
