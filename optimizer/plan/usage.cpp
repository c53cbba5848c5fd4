#include "optimizer/plan/usage.h"

namespace gyre {

using namespace logical;

RelationSet wanted_relations(const Program& program, Want least) {
  RelationSet wanted;
  for (const RelationId relation : program.relations.ids()) {
    if (program.relations[relation].want >= least) wanted.insert(relation);
  }
  return wanted;
}

void want_outputs(Program& program, Want rows) {
  for (const OutputDirective& output : program.outputs) {
    // A stream is written before all other outputs, and in the order of its columns.
    const bool can_stream = &output == &program.outputs.front() && output.order.empty() && !output.limit;
    Want& want = program.relations[output.relation].want;
    if (want == Want::Cached) want = Want::Rows;
    want = std::max(want, output.size_only ? Want::Count : can_stream ? rows : Want::Rows);
  }
}

RelationSet block_relations(const Program& program) {
  RelationSet named;
  for (const Block* block : blocks_of(program)) {
    for (const BlockState& state : block->states) named.insert({state.current, state.successor});
    if (block->count) named.insert(*block->count);
    if (block->until) named.insert(*block->until);
  }
  return named;
}

RelationSet written_from(const Program& program, size_t first) {
  RelationSet written;
  for (const Stratum& stratum : std::span(program.strata).subspan(first)) {
    if (const auto* group = std::get_if<Group>(&stratum)) {
      written.insert(group->relations.begin(), group->relations.end());
    } else {
      for (const BlockState& state : std::get<Block>(stratum).states) written.insert(state.current);
    }
  }
  return written;
}

bool is_ordinary(const Rewritten& rewritten, RelationId relation) {
  const Relation& declared = rewritten.program.relations[relation];
  const Role& role = rewritten.roles[relation];
  return declared.choice_domains.empty() && declared.subsumptions.empty() && !declared.equivalence &&
         !declared.size_limit && !role.lists_subsumed && !role.classes_of && !role.decomposition;
}

bool reads_any(const Rule& rule, const std::vector<RelationId>& relations) {
  bool reads = false;
  for_each_atom(rule, [&](const Atom& atom, bool) { reads |= has(relations, atom.relation); });
  return reads;
}

void insert_helper_groups(Program& program,
                          const std::function<std::vector<Group>(Group&, bool)>& helpers_of) {
  std::vector<Stratum> strata;
  for (Stratum& stratum : program.strata) {
    if (auto* block = std::get_if<Block>(&stratum)) {
      for (Group& group : std::exchange(block->groups, {})) {
        std::ranges::move(helpers_of(group, true), std::back_inserter(block->groups));
        block->groups.push_back(std::move(group));
      }
    } else {
      std::ranges::move(helpers_of(std::get<Group>(stratum), false), std::back_inserter(strata));
    }
    strata.push_back(std::move(stratum));
  }
  program.strata = std::move(strata);
}

}  // namespace gyre
