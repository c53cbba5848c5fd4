#include "optimizer/rewrite/twins.h"

#include <fmt/core.h>

#include <unordered_map>

#include "runtime/base/bytes.h"

namespace gyre {
namespace {

using namespace logical;

/// The relations that something other than an atom refers to, and those that are more than their rules
/// and facts.
RelationSet special_relations(const Rewritten& rewritten) {
  RelationSet special = block_relations(rewritten.program);
  for (const Block* block : blocks_of(rewritten.program)) {
    if (block->count) special.insert(*block->count);
  }
  for (const Decomposition& decomposition : rewritten.decompositions) special.insert(decomposition.units);
  RelationSet inputs;
  for (const InputDirective& input : rewritten.program.inputs) inputs.insert(input.relation);
  for (const RelationId id : rewritten.roles.ids()) {
    const Role& role = rewritten.roles[id];
    const Relation& relation = rewritten.program.relations[id];
    if (role.decomposition || role.lists_subsumed || role.classes_of || role.is_restricted ||
        (role.base_of &&
         (inputs.contains(*role.base_of) || rewritten.program.relations[*role.base_of].grows)) ||
        relation.size_limit)
      special.insert(id);
  }
  return special;
}

/// Equal for groups that differ only in which relations are their own.
std::string likeness(const Rewritten& rewritten, const Group& group) {
  const Program& program = rewritten.program;
  const auto anonymize = [&](RelationId& relation) {
    const auto own = std::ranges::find(group.relations, relation);
    if (own != group.relations.end()) relation.index = ~static_cast<uint32_t>(own - group.relations.begin());
  };
  std::string bytes;
  for (const RelationId relation : group.relations) {
    put(bytes, mapped(program.relations[relation].schema.columns, &Attribute::type));
    put(bytes, program.relations[relation].keep);
    put(bytes, program.relations[relation].choice_domains);
    const std::optional<RelationId> declared = rewritten.roles[relation].base_of;
    put(bytes, declared ? program.relations[*declared].facts : Facts());
  }
  for (Rule rule : group.rules) {
    anonymize(rule.head);
    for_each_atom(rule, [&](Atom& atom, bool) { anonymize(atom.relation); });
    put(bytes, rule);
  }
  return bytes;
}

}  // namespace

void merge_twins(Rewritten& rewritten, const RelationSet& kept) {
  Program& program = rewritten.program;
  const RelationSet special = special_relations(rewritten);
  std::unordered_map<std::string, std::vector<RelationId>> earlier;
  std::map<RelationId, RelationId> twins;
  const auto redirect = [&](Group& group) {
    for (Rule& rule : group.rules) {
      for_each_atom(rule, [&](Atom& atom, bool) {
        if (const auto twin = twins.find(atom.relation); twin != twins.end()) atom.relation = twin->second;
      });
    }
  };
  const auto find_twin = [&](const Group& group) -> const std::vector<RelationId>* {
    const auto is_among = [&](const RelationSet& some) {
      return std::ranges::any_of(group.relations, [&](RelationId own) { return some.contains(own); });
    };
    if (is_among(special) || std::ranges::any_of(group.rules, [](const Rule& rule) {
          return is_impure(rule) || calls_functor(rule);
        }))
      return nullptr;
    const auto [first, is_new] = earlier.try_emplace(likeness(rewritten, group), group.relations);
    return is_new || is_among(kept) ? nullptr : &first->second;
  };
  for (Stratum& stratum : std::exchange(program.strata, {})) {
    auto* group = std::get_if<Group>(&stratum);
    std::ranges::for_each(group != nullptr ? std::span(group, 1) : std::get<Block>(stratum).groups, redirect);
    const std::vector<RelationId>* first = group != nullptr ? find_twin(*group) : nullptr;
    if (first == nullptr) {
      program.strata.push_back(std::move(stratum));
      continue;
    }
    for (size_t position = 0; position < first->size(); ++position) {
      const RelationId own = group->relations[position];
      const RelationId twin = twins[own] = (*first)[position];
      rewritten.notes.push_back(fmt::format("{} has the same rules as {}, which is read in its place",
                                            rewritten.name_of(own), rewritten.name_of(twin)));
      if (program.relations[own].want == Want::Nothing &&
          std::ranges::count(rewritten.outputs, own, &ScheduledOutput::needs) == 0)
        continue;
      rewritten.roles[own].base_of.reset();
      Rule copy = rule_of_variables(program, own);
      copy.body = {atom_like_head(copy, twin)};
      program.strata.emplace_back(Group{{own}, {std::move(copy)}});
    }
  }
}

}  // namespace gyre
