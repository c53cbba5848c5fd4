#pragma once

#include "runtime/exec/loop_strategy.h"

namespace gyre {

/// Runs the loop's step on all of its state, and then its transitions.
class Supersteps : public LoopStrategy {
 public:
  Supersteps(Executor& executor, const Loop& loop)
      : executor_(executor), partitions_(executor.partitions()), loop_(loop) {}

  uint64_t start() override;
  uint64_t resume(Position::Kind kind) override;
  Round advance(RoundRecorder record) override;
  [[nodiscard]] Position::Kind position() const override { return Position::Kind::Supersteps; }

 protected:
  [[nodiscard]] bool until_holds() const;
  /// Returns how many rows changed.
  uint64_t transition();

  Executor& executor_;
  Partitions& partitions_;
  const Loop& loop_;
};

}  // namespace gyre
