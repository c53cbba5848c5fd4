// The boundaries at which a run can be saved and taken up again. runtime/checkpoint does the saving.
#pragma once

#include <optional>

#include "runtime/base/position.h"
#include "runtime/exec/executor.h"

namespace gyre {

/// Every process makes the same calls in the same order, apart from `wants_boundary`.
class Checkpoints {
 public:
  /// Runs the units [begin, end) of a ForEach. It passes their streamed rows, if there are any, to `stream`.
  using UnitRunner = FunctionRef<void(size_t begin, size_t end, const OutputStream& stream)>;

  virtual ~Checkpoints() = default;

  /// Comes first, once the dictionaries are complete.
  virtual void begin(Partitions& partitions, const OutputStream& stream) = 0;

  /// False if saved rows make the stage's operators needless, and with them what it reads.
  [[nodiscard]] virtual bool computes(const Stage& stage) const = 0;

  /// Restores those of the stage's relations that are still needed, if it is not computed.
  virtual void before_stage(const Stage& stage) = 0;

  /// `is_held` tells the finished relations that a later stage or an output needs.
  virtual void after_stage(FunctionRef<bool(RelationId)> is_held) = 0;

  /// Whether the loop's superstep boundaries are of use. The next three are only for such a loop.
  [[nodiscard]] virtual bool covers(const Loop& loop) const = 0;

  /// Restores the loop's state in place of its seed, if one was saved.
  virtual std::optional<Position> resume(const Loop& loop) = 0;

  /// Whether microsteps should pause. Safe to call from several threads.
  [[nodiscard]] virtual bool wants_boundary() const = 0;

  /// The loop will go on, and has no pending rows.
  virtual void after_superstep(Position position) = 0;

  /// Runs the units that are not done yet, and streams the rows of all. A thread runs `lanes` at once.
  virtual void run_units(size_t units, size_t lanes, UnitRunner run) = 0;
};

}  // namespace gyre
