// One call of a pipeline, and the runtime's side of the calls that it makes back.
#pragma once

#include <exception>

#include "runtime/exec/frame.h"

namespace gyre {

using ChunkSink = FunctionRef<void(const Chunk&)>;

/// The work of one run, on all its threads. A run that is far over its estimate is given up, unless it has
/// come so far that finishing is cheaper than starting again.
struct Budget {
  uint64_t most_rounds = ~uint64_t{0};
  uint64_t driver_rows = 0;
  std::atomic<uint64_t> rounds = 0;
  std::atomic<uint64_t> finished_rows = 0;
  std::atomic<bool> is_overrun = false;

  /// Returns whether the run goes on. The calling thread has `further_rows` that do not count as finished
  /// yet.
  bool spend(uint64_t more_rounds, uint64_t further_rows) {
    if (rounds.fetch_add(more_rounds, std::memory_order_relaxed) + more_rounds > most_rounds &&
        4 * (finished_rows.load(std::memory_order_relaxed) + further_rows) < driver_rows)
      is_overrun.store(true, std::memory_order_relaxed);
    return !is_overrun.load(std::memory_order_relaxed);
  }
};

struct Worker : Morsel {
  struct LongRow {
    size_t row = 0;
    size_t length = 0;
  };

  /// Rows that the pipeline appends have `columns`, and go to `sink`.
  Worker(RunContext& run, const Task& running, const Pipeline& code, std::span<const ColumnLayout> columns,
         ChunkSink sink, Budget& shared);

  /// Passes on what is buffered, and throws what stopped the pipeline, if anything did.
  void finish();

  RunContext& context;
  const Task& task;
  const Pipeline& pipeline;
  std::span<const ColumnLayout> appended_columns;
  ChunkSink appended;
  Budget& budget;
  uint64_t stopped_at = 0;  ///< The driver's row at which the budget ran out, if `stopped` without an error.
  std::exception_ptr error;
  PerColumn<TaskId> suspects;
  PerColumn<LongRow> splits;
};

/// Adds the fold `part` to `total`.
void combine(Accumulator& total, const Accumulator& part, const FoldSink& fold,
             const Environment& environment);

}  // namespace gyre
