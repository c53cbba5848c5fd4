#include "optimizer/rewrite/dead_rules.h"

#include <fmt/core.h>

namespace gyre {
namespace {

using namespace logical;

class Liveness {
 public:
  explicit Liveness(Rewritten& rewritten)
      : rewritten_(rewritten), live_(wanted_relations(rewritten.program)) {
    std::erase_if(live_, [&](RelationId id) { return rewritten.program.relations[id].want == Want::Cached; });
  }

  /// Goes backwards, since readers come after what they read.
  template <class Part>
  void sweep(std::vector<Part>& parts) {
    std::vector<Part> kept;
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
      if (keeps(*part)) kept.push_back(std::move(*part));
    }
    std::ranges::reverse(kept);
    parts = std::move(kept);
  }

 private:
  bool keeps(Stratum& stratum) {
    return std::visit([this](auto& part) { return this->keeps(part); }, stratum);
  }

  bool keeps(Group& group) {
    if (std::ranges::none_of(group.relations, [&](RelationId id) { return live_.contains(id); })) {
      if (rewritten_.program.relations[group.relations.front()].grows) rewritten_.dormant.push_back(group);
      if (!group.rules.empty()) {
        rewritten_.notes.push_back(fmt::format("{} is not computed: no output depends on it",
                                               rewritten_.name_of(group.relations.front())));
      }
      return false;
    }
    for (const Rule& rule : group.rules)
      for_each_atom(rule, [&](const Atom& atom, bool) { live_.insert(atom.relation); });
    return true;
  }

  /// Every state has a say in when the loop ends, so they live or die together.
  bool keeps(Block& block) {
    const bool is_live = std::ranges::any_of(
        block.states, [&](const BlockState& state) { return live_.contains(state.current); });
    if (is_live) {
      for (const BlockState& state : block.states) live_.insert({state.current, state.successor});
      if (block.count) live_.insert(*block.count);
      if (block.until) live_.insert(*block.until);
    }
    sweep(block.groups);
    return is_live;
  }

  Rewritten& rewritten_;
  RelationSet live_;
};

}  // namespace

void remove_dead_rules(Rewritten& rewritten) { Liveness(rewritten).sweep(rewritten.program.strata); }

}  // namespace gyre
