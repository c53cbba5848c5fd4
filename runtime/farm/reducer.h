#pragma once

#include "runtime/base/row_bytes.h"
#include "runtime/encoding/base_rows.h"
#include "runtime/io/rows.h"

namespace gyre::farm {

/// Merges rows as a relation would: it holds one for each key, however many batches it has taken.
class Reducer {
 public:
  Reducer(const std::optional<Keep>& keep, RowType type, const Cancellation& cancellation);

  void add(const io::BatchProducer& rows);
  /// Leaves it empty.
  BaseRows take();

 private:
  Environment environment_;
  std::unique_ptr<Store> store_;
};

}  // namespace gyre::farm
