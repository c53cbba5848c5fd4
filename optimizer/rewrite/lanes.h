// Lets many units of a decomposed fixpoint run at once. Each takes one bit of a mask, its lane, and a rule
// that would run for every unit that has reached a key runs once, for the mask of all of them.
#pragma once

#include "optimizer/split/pivots.h"

namespace gyre {

class LaneRewrite {
 public:
  /// Nothing unless all units that reach a key in one superstep derive the same from it.
  static std::optional<LaneRewrite> of(Rewritten& rewritten, const logical::Group& group,
                                       const Pivots& pivots);

  /// Adds the relations of masks, which stand for `slices` in the recursion.
  void declare(const std::vector<RelationId>& slices, RelationId units);

  /// Makes a rule over slices derive masks. `unit` is what its head had in the pivot.
  void rewrite(logical::Rule& rule, const logical::Expression& unit) const;

  /// The groups that replace the slices' group, in order. Adds their relations to the decomposition.
  std::vector<logical::Group> finish(std::vector<logical::Rule> rules, Decomposition& decomposition) const;

 private:
  LaneRewrite(Rewritten& rewritten, std::optional<Lanes::Levels> levels)
      : rewritten_(&rewritten), lanes_{.levels = levels} {}

  [[nodiscard]] std::optional<RelationId> masks_of(RelationId slice) const;
  [[nodiscard]] uint32_t key_column(RelationId slice) const;

  Rewritten* rewritten_;
  Lanes lanes_;
  ParameterId level_;
};

}  // namespace gyre
