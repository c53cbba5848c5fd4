#include "compiler/why/last_superstep.h"

namespace gyre::why {
namespace {

using namespace logical;
using Renaming = std::map<RelationId, RelationId>;

template <class RuleOrSubsumption>
void rename_atoms(RuleOrSubsumption& rule, const Renaming& renaming) {
  for_each_atom(rule, [&](Atom& atom, bool) {
    if (renaming.contains(atom.relation)) atom.relation = renaming.at(atom.relation);
  });
}

/// The rule holds only if there was a superstep.
void read_superstep_from(RelationId supersteps, Rule& rule) {
  const VariableId number = rule.variables.add({"$superstep", kNumberType});
  for_each_expression_of_rule(rule, [&](Expression& expression) {
    if (std::holds_alternative<Superstep>(expression.node)) expression.node = number;
  });
  rule.body.insert(rule.body.begin(), {Atom{supersteps, {number}}, rule.span});
  find_outer_variables(rule);
}

}  // namespace

LastSuperstep record_last_superstep(Block& block, Model& model) {
  Program& program = model.program;
  LastSuperstep last;
  const std::vector<BlockState> states = block.states;
  const RelationId supersteps = model.add_relation("supersteps of", states.front().current);
  program.relations[supersteps].schema.columns = {{"number", kNumberType}};
  program.relations[supersteps].schema.is_helper = true;
  model.accounts[supersteps].is_hidden = true;

  Renaming renaming;
  for (const BlockState& state : states) {
    const RelationId earlier = renaming[state.current] = model.add_relation("earlier", state.current);
    model.accounts[earlier].is_earlier_state = true;
    model.accounts[earlier].supersteps = model.accounts[state.current].supersteps = supersteps;
  }
  for (Group group : block.groups) {
    for (RelationId& relation : group.relations) {
      const RelationId again = renaming[relation] = model.add_relation("last", relation);
      program.relations[again] = program.relations[relation];
      model.accounts[again].is_of_last_superstep = true;
      relation = again;
    }
    for (const RelationId relation : group.relations) {
      for (Subsumption& subsumption : program.relations[relation].subsumptions)
        rename_atoms(subsumption, renaming);
    }
    for (Rule& rule : group.rules) {
      rename_atoms(rule, renaming);
      read_superstep_from(supersteps, rule);
      if (const auto state = std::ranges::find(states, rule.head, &BlockState::successor);
          state != states.end())
        last.state_rules.emplace_back(rule).head = state->current;
      rule.head = renaming.at(rule.head);
    }
    last.groups.push_back(std::move(group));
  }

  for (const BlockState& state : states) {
    if (program.relations[state.successor].facts.count == 0) continue;
    last.state_rules.push_back(copying_rule(program, state.current, renaming.at(state.successor)));
    read_superstep_from(supersteps, last.state_rules.back());
  }

  const auto record = [&](RelationId relation, Rule rule) {
    rule.head = model.add_relation("next", relation);
    block.states.push_back({relation, rule.head});
    block.groups.push_back({{rule.head}, {std::move(rule)}});
    last.recorded.push_back(relation);
  };
  record(supersteps, {.arguments = {{Superstep{}, kNumberType, block.span}}, .span = block.span});
  for (const BlockState& state : states)
    record(renaming.at(state.current), copying_rule(program, state.current, state.current));
  return last;
}

}  // namespace gyre::why
