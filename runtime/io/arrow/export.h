// Turns rows into Arrow's record batches. Numbers are int64, uint64 or double; symbols and records are text.
#pragma once

#include "runtime/io/arrow/abi.h"
#include "runtime/io/writing.h"

namespace gyre::io {

struct ArrowColumn {
  size_t nulls = 0;
  std::vector<std::string> buffers;  ///< The first has the bits of the values that are there, or is empty.
};

struct ArrowBatch {
  size_t rows = 0;
  std::vector<ArrowColumn> columns;
};

/// As the C data interface spells it.
const char* arrow_format(Kind kind);

/// Converts the rows in parallel, and gives them to `take` in order.
void for_each_arrow_batch(const Writing& writing, const std::function<void(ArrowBatch)>& take);

/// The stream has a copy of the rows, and needs nothing else to stay alive.
void export_stream(const Schema& schema, const Context& context, const BatchProducer& rows,
                   ArrowArrayStream& stream);

/// Another stream of the same rows, from their start, as `export_stream` has made.
void copy_stream(const ArrowArrayStream& exported, ArrowArrayStream& copy);

}  // namespace gyre::io
