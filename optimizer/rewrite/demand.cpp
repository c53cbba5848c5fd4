#include "optimizer/rewrite/demand.h"

namespace gyre {
namespace {

using namespace logical;
using Chains = std::map<VariableId, std::vector<Literal>>;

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
            entry->second.push_back(literal);
        }
      }
    }
  }
  return chains;
}

/// Gives columns to the group's relations that the rule reads. False if an atom has none that a chain
/// reaches.
bool follow_demand(const Rule& rule, const Group& group, Demand& demand) {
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
    Rule leads{{},
               {variable_expression(rule, *as_variable(term))},
               chains.at(*as_variable(term)),
               rule.variables,
               rule.span};
    leads.body.insert(leads.body.begin(), {Atom{{}, {*asked}}, rule.span});
    demand.rules.push_back(std::move(leads));
  }
  return true;
}

}  // namespace

std::optional<Demand> find_demand(const Program& program, const Group& group, uint32_t column) {
  Demand demand{{{group.relations.front(), column}}, {}};
  for (size_t known = 0; known < demand.columns.size();) {
    known = demand.columns.size();
    demand.rules.clear();
    for (const Rule& rule : group.rules) {
      if (demand.columns.contains(rule.head) && !follow_demand(rule, group, demand)) return std::nullopt;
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

}  // namespace gyre
