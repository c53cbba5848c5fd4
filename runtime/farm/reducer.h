#pragma once

#include <memory>

#include "runtime/base/row_bytes.h"
#include "runtime/exec/base_rows.h"
#include "runtime/farm/reduction.h"
#include "runtime/io/rows.h"

namespace gyre::farm {

/// Holds one row for each key, however many batches it has taken.
class Reducer {
 public:
  Reducer(Reduction reduction, RowType type);
  Reducer(Reducer&&) noexcept;
  Reducer& operator=(Reducer&&) = delete;
  ~Reducer();

  void add(const io::BatchProducer& rows);
  /// Leaves it empty.
  BaseRows take(Memory& memory);

 private:
  class Table;
  std::unique_ptr<Table> table_;
};

}  // namespace gyre::farm
