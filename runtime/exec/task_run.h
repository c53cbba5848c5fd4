#pragma once

#include <mutex>

#include "runtime/exec/worker.h"

namespace gyre {

/// One run of a task on one frame. It picks the pipeline, has it compiled, builds the indexes that it needs,
/// and deals out its rows to the threads.
class TaskRun {
 public:
  TaskRun(Frame& frame, TaskId task);
  ~TaskRun();
  TaskRun(const TaskRun&) = delete;
  TaskRun& operator=(const TaskRun&) = delete;

  /// Runs over all the driver's rows, into the task's sink.
  void run();

  /// Runs over rows of the caller's, from any thread. Appended rows go to `sink`, perhaps from several
  /// threads at once.
  void run(const Chunk& rows, ChunkSink sink);

  [[nodiscard]] const Accumulator& fold() const { return fold_; }
  /// The audits that failed operations have called for.
  [[nodiscard]] const std::vector<TaskId>& suspects() const { return suspects_; }
  [[nodiscard]] bool has_suspects() const { return has_suspects_.load(std::memory_order_relaxed); }

 private:
  struct MorselRange {
    size_t begin = 0;
    size_t end = 0;
    size_t part = 0;
    size_t parts = 1;
  };

  ChosenPipeline assess(const Pipeline& pipeline);
  PipelineChoice plan(const TaskState& state);
  ChosenPipeline choose();
  void compile(bool hot);
  void optimize_if_slow();
  Word resolve(const Resource& resource);
  RowSource driver_rows();
  template <class Build>
  auto timing_indexes(Read read, const Build& build);
  void run_morsel(const Chunk& rows, MorselRange range, ChunkSink sink, Accumulator& fold);

  Frame& frame_;
  TaskId id_;
  const Task& task_;
  ChosenPipeline chosen_;
  PipelineUse* use_ = nullptr;
  std::atomic<const Pipeline*> code_ = nullptr;
  std::atomic<bool> optimizing_ = false;
  boost::container::small_vector<Word, 16> slots_;
  std::span<const ColumnLayout> appended_columns_;
  uint64_t split_above_ = ~uint64_t{0};
  double expected_rows_ = 0;
  double compile_seconds_ = 0;
  Stopwatch running_;

  std::mutex mutex_;
  std::atomic<uint64_t> derived_ = 0;
  Accumulator fold_;
  std::vector<TaskId> suspects_;
  std::atomic<bool> has_suspects_ = false;
};

/// Whether the task can derive nothing on this frame.
bool is_idle(Frame& frame, const Task& task);

/// Has the pipelines of these Run operators compiled side by side, if several are about to run for the first
/// time.
void compile_ahead(Frame& frame, std::span<const Op> ops);

/// The audits that the last runs of the task's preludes, and of theirs, called for.
std::vector<TaskId> suspects_of_preludes(const Frame& frame, TaskId task);

}  // namespace gyre
