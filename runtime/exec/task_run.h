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

  /// Runs over all the driver's rows, into the task's sink, which the caller must then `touch`. If the plan
  /// turns out to be bad, it starts again with another.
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

  void start();
  void record();
  /// Returns false if it was abandoned.
  bool attempt();
  bool fails_before_driver();
  void compile(bool hot);
  void optimize_if_slow();
  Memo& memo_for(const resource::Memo& memo);
  Word resolve(const Resource& resource);
  RowSource driver_rows();
  template <class Build>
  auto timing_indexes(Read read, const Build& build);
  void run_morsel(const Chunk& rows, MorselRange range, ChunkSink sink, Accumulator& fold);

  Frame& frame_;
  TaskId id_;
  const Task& task_;
  TaskPlans& plans_;
  const Forecast* forecast_ = nullptr;  ///< Null once the run is recorded.
  std::atomic<const Pipeline*> code_ = nullptr;
  std::atomic<bool> optimizing_ = false;
  boost::container::small_vector<Word, 16> slots_;
  std::span<const ColumnLayout> appended_columns_;
  uint64_t split_above_ = ~uint64_t{0};
  double scale_ = 1;  ///< The driver's rows, as a multiple of the forecast's.
  double compile_seconds_ = 0;
  Stopwatch running_;

  std::mutex mutex_;
  std::optional<Budget> budget_;
  boost::container::small_vector<uint64_t, 32> counts_;
  Accumulator fold_;
  std::vector<TaskId> suspects_;
  std::atomic<bool> has_suspects_ = false;
};

/// Whether the task can derive nothing on this frame.
bool is_idle(Frame& frame, const Task& task);

/// Changes whenever one of `reads` does, or a result of the task's preludes, or the context that it reads.
uint64_t stamp_of(Frame& frame, const Task& task, std::span<const Read> reads);

/// The audits that the last runs of the task's preludes, and of theirs, called for.
std::vector<TaskId> suspects_of_preludes(const Frame& frame, TaskId task);

}  // namespace gyre
