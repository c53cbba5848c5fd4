#pragma once

#include "runtime/exec/partitions.h"
#include "runtime/io/rows.h"

namespace gyre {

/// Takes the rows of the schedule's output number `output` while they are being computed.
using OutputStream = std::function<void(uint32_t output, const io::BatchProducer& rows)>;

class Checkpoints;

/// Runs the operators of a schedule on some partitions.
class Executor {
 public:
  Executor(Partitions& partitions, OutputStream stream, Checkpoints* checkpoints = nullptr)
      : partitions_(partitions),
        context_(partitions.first().context),
        stream_(std::move(stream)),
        checkpoints_(checkpoints) {}

  void run(const Ops& ops);
  /// Runs its operators, and notes how long they took.
  void compute(const Stage& stage);

  /// From now on, `observer` is told of each relation that has a new working set.
  void observe_advances(std::function<void(RelationId)> observer) { observer_ = std::move(observer); }

  [[nodiscard]] Partitions& partitions() const { return partitions_; }
  [[nodiscard]] Checkpoints* checkpoints() const { return checkpoints_; }

  /// Brings the results that the task takes from its preludes up to date.
  void run_preludes(const Task& task);

  /// Returns how many rows changed the solution set.
  uint64_t advance(RelationId relation);

  /// Does the work of `advance` for the relations of a recursion, side by side, so that only `count_advanced`
  /// is left.
  void merge_pending(std::span<const Transition> transitions);
  uint64_t count_advanced(RelationId relation);

 private:
  void run_tasks(std::span<const Op> runs);
  void run_tasks(Frame& frame, std::span<const TaskId> tasks);
  void run_prelude(TaskId id);
  void merge_pending(Frame& frame, RelationId relation);

  void audit(Frame& frame, TaskId id);

  void execute(const Seed& seed);
  void execute(const Copy& copy);
  void execute(const Exchange& exchange) { partitions_.exchange(exchange); }
  void execute(const Clear& clear);
  void execute(const Advance& step) { advance(step.relation); }
  void execute(const Unite& unite);
  void execute(const Loop& loop);
  void execute(const ForEach& each);

  Partitions& partitions_;
  RunContext& context_;
  OutputStream stream_;
  Checkpoints* checkpoints_;
  std::function<void(RelationId)> observer_;
  int open_loops_ = 0;
};

}  // namespace gyre
