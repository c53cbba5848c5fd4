// A pivot is a column that passes unchanged through a group's recursion. Rows with different values in it
// never meet, so each value has a fixpoint of its own.
#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// One column for each relation of a group.
using Pivots = std::map<RelationId, uint32_t>;

/// The recursive group at this place, if it can be computed in parts: it is ordinary and pure, has no base
/// rows, and no block advances it.
logical::Group* divisible_group(Rewritten& rewritten, size_t stratum, const RelationSet& of_blocks);

/// The pivots that include this column of the group's first relation, if it is one.
std::optional<Pivots> find_pivots(const logical::Program& program, const logical::Group& group,
                                  uint32_t column);

/// New relations that hold the rows for one value of the pivots, without that column.
class Slices {
 public:
  Slices(Rewritten& rewritten, Pivots pivots);

  [[nodiscard]] RelationId of(RelationId whole) const { return slices_.at(whole); }

  /// Makes the rule read the slices.
  void read(logical::Rule& rule) const;
  /// Makes a rule of the group read and derive slices. Returns what its head had in the pivot.
  logical::Expression derive(logical::Rule& rule) const;

 private:
  Pivots pivots_;
  std::map<RelationId, RelationId> slices_;
};

/// Whether the expression is a variable that the rule does not mention.
bool is_unused(const logical::Expression& expression, const logical::Rule& rule);

}  // namespace gyre
