// One call of a pipeline, and the runtime's side of the calls that it makes back.
#pragma once

#include <exception>

#include "runtime/exec/budget.h"
#include "runtime/exec/frame.h"
#include "runtime/storage/summary.h"

namespace gyre {

using ChunkSink = FunctionRef<void(const Chunk&)>;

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

}  // namespace gyre
