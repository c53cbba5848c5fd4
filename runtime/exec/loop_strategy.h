// How a loop gets from one working set to the next.
#pragma once

#include "runtime/exec/checkpoints.h"

namespace gyre {

/// Takes the figures of a part of a round, which then stand in the profile in place of the whole round's.
using RoundRecorder = FunctionRef<void(const SuperstepProfile&)>;

class LoopStrategy {
 public:
  struct Round {
    uint64_t changed = 0;  ///< The rows of the next working sets, or those that a block's states differ in.
    bool until_holds = false;
  };

  virtual ~LoopStrategy() = default;

  /// Runs the seed. Returns the size of the first working sets.
  virtual uint64_t start() = 0;
  /// In place of that, when a checkpoint has restored the loop's state.
  virtual uint64_t resume(Position::Kind kind) = 0;

  /// Follows the working sets, at least by one superstep, and leaves no pending rows.
  virtual Round advance(RoundRecorder record) = 0;

  /// What the state after the last round is to a checkpoint.
  [[nodiscard]] virtual Position::Kind position() const = 0;
};

}  // namespace gyre
