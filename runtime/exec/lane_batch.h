#pragma once

#include "runtime/exec/executor.h"

namespace gyre {

/// The fixpoints of one batch of units, computed together on a unit's frame and then handed out one by one.
class LaneBatch {
 public:
  static constexpr size_t kMostLanes = 64;

  LaneBatch(Frame& frame, const Lanes& lanes) : frame_(frame), lanes_(lanes), keys_(lanes.spreads.size()) {}

  void compute(std::span<const Word> units, Executor& executor);

  /// The most rows that a unit of the batch has in one slice.
  [[nodiscard]] size_t largest_unit() const;

  /// Replaces the slices with the rows of the batch's unit number `lane`.
  void spread(size_t lane);

 private:
  /// The keys that one unit has reached, in the order of their supersteps.
  struct Reached {
    Buffer<Cell> cells;
    size_t count = 0;
    std::vector<size_t> superstep_ends;
  };
  using ReachedByLane = std::array<Reached, kMostLanes>;

  void assign(std::span<const Word> units);
  void collect(size_t spread);
  void collect(const Chunk& masks, ReachedByLane& lanes);
  void fill(Store& slice, const Reached& reached);

  Frame& frame_;
  const Lanes& lanes_;
  std::vector<ReachedByLane> keys_;  ///< For each spread.
  size_t used_lanes_ = 0;
  ChunkBuffer buffer_;
};

}  // namespace gyre
