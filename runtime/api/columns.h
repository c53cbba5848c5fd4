// Moves rows between the caller's arrays, as gyre.h describes them, and the engine's batches.
#pragma once

#include <list>

#include "runtime/encoding/base_rows.h"
#include "runtime/io/rows.h"

namespace gyre::api {

/// Throws Error for the first bad value that it meets. With `only_known`, it leaves out the rows that have a
/// symbol which the pool lacks: no relation can hold those.
BaseRows import_columns(std::span<const void* const> columns, size_t rows, const Schema& schema,
                        const io::Context& context, bool only_known);

/// Reading on from the last row read costs only the rows that are read.
class ResultCursor {
 public:
  ResultCursor(io::BatchProducer rows, const Schema& schema, const io::Context& context)
      : rows_(std::move(rows)), schema_(schema), context_(context) {}

  [[nodiscard]] const Schema& schema() const { return schema_; }

  /// Returns how many rows it copied.
  size_t read(uint64_t first, std::span<void* const> columns, size_t capacity);

 private:
  void copy_column(size_t column, size_t from, size_t count, void* values, size_t to);

  io::BatchProducer rows_;
  const Schema& schema_;
  const io::Context& context_;
  size_t next_batch_ = 0;
  std::vector<Word> words_;  ///< The rows from `begin_` up to `end_`.
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  std::list<std::string> record_texts_;
};

}  // namespace gyre::api
