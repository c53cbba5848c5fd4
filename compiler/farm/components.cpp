#include "compiler/farm/components.h"

#include "optimizer/rewrite/normalize.h"

namespace gyre::farm {
namespace {

using namespace logical;

Rule as_rule(RelationId relation, const Subsumption& subsumption, const Rewritten& rewritten) {
  Rule rule{relation, {}, subsumption.body, subsumption.variables, subsumption.span};
  for (const VariableId variable : subsumption.worse)
    rule.arguments.push_back(variable_expression(rule, variable));
  rule.body.push_back(atom_like_head(rule, relation));
  rule.body.push_back({Atom{relation, {subsumption.better.begin(), subsumption.better.end()}}, rule.span});
  normalize(rule, rewritten);
  return rule;
}

void add_block(const Block& block, const Program& program, IdVector<RelationId, Component>& singles) {
  for (const BlockState& state : block.states) {
    Component& own = singles[state.current];
    Rule& advance = own.rules.emplace_back(rule_of_variables(program, state.current));
    advance.body = {atom_like_head(advance, state.successor)};
    own.block = &block;
    own.is_loop = singles[state.successor].is_loop = true;
  }
  for (const Group& group : block.groups) {
    for (const RelationId relation : group.relations) singles[relation].block = &block;
  }
}

/// Each relation as if it were a component of its own.
IdVector<RelationId, Component> single_relations(const Rewritten& rewritten) {
  const Program& program = rewritten.program;
  IdVector<RelationId, Component> singles(program.relations.size());
  for_each_rule(program, [&](const Rule& rule) { singles[rule.head].rules.push_back(rule); });
  for (const Block* block : blocks_of(program)) add_block(*block, program, singles);
  for (const RelationId relation : program.relations.ids()) {
    Component& own = singles[relation];
    const auto note_reads = [&](const Rule& rule) {
      for_each_atom(rule, [&](const Atom& atom, bool) { own.reads.insert(atom.relation); });
    };
    std::ranges::for_each(own.rules, note_reads);
    own.is_loop |= own.reads.contains(relation);
    for (const Subsumption& subsumption : program.relations[relation].subsumptions)
      note_reads(own.subsumptions.emplace_back(as_rule(relation, subsumption, rewritten)));
  }
  return singles;
}

RelationSet needed_for(const RelationSet& wanted, const IdVector<RelationId, Component>& singles) {
  RelationSet needed;
  for (std::vector<RelationId> open(wanted.begin(), wanted.end()); !open.empty();) {
    const RelationId relation = open.back();
    open.pop_back();
    if (!needed.insert(relation).second) continue;
    const Component& own = singles[relation];
    open.insert(open.end(), own.reads.begin(), own.reads.end());
    if (own.block == nullptr) continue;
    for (const BlockState& state : own.block->states) open.push_back(state.current);
    if (own.block->until) open.push_back(*own.block->until);
  }
  return needed;
}

}  // namespace

std::vector<Component> components_for(const Rewritten& rewritten, const RelationSet& wanted) {
  IdVector<RelationId, Component> singles = single_relations(rewritten);
  const RelationSet needed = needed_for(wanted, singles);
  check::Graph graph(singles.size());
  for (const RelationId relation : needed) {
    for (const RelationId read : singles[relation].reads) graph[relation.index].push_back(read.index);
  }
  std::vector<Component> components;
  for (const std::vector<uint32_t>& members : check::condense(graph).components) {
    if (!needed.contains({members.front()})) continue;
    Component& component = components.emplace_back();
    for (const uint32_t member : members) {
      Component& own = singles[RelationId{member}];
      component.relations.push_back({member});
      std::ranges::move(own.rules, std::back_inserter(component.rules));
      std::ranges::move(own.subsumptions, std::back_inserter(component.subsumptions));
      component.reads.merge(own.reads);
      if (own.block != nullptr) component.block = own.block;
      component.is_loop |= own.is_loop || members.size() > 1;
    }
    for (const RelationId relation : component.relations) component.reads.erase(relation);
  }
  return components;
}

}  // namespace gyre::farm
