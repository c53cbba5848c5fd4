#pragma once

#include <algorithm>

#include "runtime/schedule/views.h"

namespace gyre {

/// Buckets lie anywhere in memory. The processor finds the rest of a long one by itself.
inline void prefetch_entries(const Bucket& bucket, const TableEntryFormat& format) {
  constexpr size_t kLineCells = 64 / sizeof(Cell);
  const size_t cells = std::min(size_t{format.cells} << bucket.bits(), 8 * kLineCells);
  for (size_t cell = 0; bucket.entries() != nullptr && cell < cells; cell += kLineCells)
    __builtin_prefetch(bucket.entries() + cell);
}

}  // namespace gyre
