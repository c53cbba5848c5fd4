#pragma once

#include <memory>

#include "runtime/exec/frame.h"

namespace gyre {

/// An order of work for microsteps, other than that of a kept column's codes. It decides how much work there
/// is, and never the result.
class Ranking {
 public:
  virtual ~Ranking() = default;

  /// The less, the sooner the row is followed. `floor` is the rank of those that are being followed. Safe to
  /// call from several threads.
  [[nodiscard]] virtual Code rank(const Code* row, Code floor) const = 0;
};

/// Best value first, where the codes of the first kept column are not in the order of its values. It tells
/// apart the values of these rows, and others by where they fall among those.
std::unique_ptr<Ranking> rank_by_value(const Environment& environment, Store& rows);

/// Each key after those that it is derived from, so that it is followed once if they form no cycle. Keys on
/// cycles are followed in passes, before any that comes after them. This runs the loop's microstep tasks once
/// on each key that the pending rows and then the working set lead to, and changes no store. Null if an
/// operation fails, or if one component has so many cycles that it would take many passes.
std::unique_ptr<Ranking> rank_topologically(Frame& frame, const Loop& loop);

}  // namespace gyre
