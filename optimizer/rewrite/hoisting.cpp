#include "optimizer/rewrite/hoisting.h"

namespace gyre {
namespace {

using namespace logical;

RelationSet read_by(const Group& group, const Rewritten& rewritten) {
  RelationSet read;
  for (const Rule& rule : group.rules)
    for_each_atom(rule, [&](const Atom& atom, bool) { read.insert(atom.relation); });
  for (const RelationId relation : group.relations) {
    if (const std::optional<RelationId> pairs = rewritten.roles[relation].classes_of) read.insert(*pairs);
  }
  return read;
}

template <class Relations>
bool any_in(const Relations& relations, const RelationSet& set) {
  return std::ranges::any_of(relations, [&](RelationId relation) { return set.contains(relation); });
}

}  // namespace

RelationSet late_relations(const Rewritten& rewritten, size_t stratum) {
  RelationSet late;
  const auto add = [&](const Group& group) { late.insert(group.relations.begin(), group.relations.end()); };
  add(std::get<Group>(rewritten.program.strata[stratum]));
  for (const Stratum& later : std::span(rewritten.program.strata).subspan(stratum + 1)) {
    if (const auto* block = std::get_if<Block>(&later)) {
      std::ranges::for_each(block->groups, add);
      for (const BlockState& state : block->states) late.insert(state.current);
    } else if (any_in(read_by(std::get<Group>(later), rewritten), late)) {
      add(std::get<Group>(later));
    }
  }
  return late;
}

void replace_group(Rewritten& rewritten, size_t stratum, std::vector<Group> groups) {
  std::vector<Stratum>& strata = rewritten.program.strata;
  RelationSet needed;
  for (const Group& group : groups) needed.merge(read_by(group, rewritten));
  for (size_t later = strata.size(); later-- > stratum + 1;) {
    auto* group = std::get_if<Group>(&strata[later]);
    if (group == nullptr || !any_in(group->relations, needed)) continue;
    needed.merge(read_by(*group, rewritten));
    groups.insert(groups.begin(), std::move(*group));
    strata.erase(strata.begin() + static_cast<ptrdiff_t>(later));
  }
  const auto place = strata.erase(strata.begin() + static_cast<ptrdiff_t>(stratum));
  strata.insert(place, std::make_move_iterator(groups.begin()), std::make_move_iterator(groups.end()));
}

}  // namespace gyre
