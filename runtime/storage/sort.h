// Sorts packed rows. A row is `width` cells that read as one little-endian integer.
#pragma once

#include <compare>

#include "runtime/storage/environment.h"

namespace gyre {

inline std::strong_ordering compare_rows(const Cell* left, const Cell* right, size_t width) {
  for (size_t cell = width; cell-- > 0;) {
    if (left[cell] != right[cell]) return left[cell] <=> right[cell];
  }
  return std::strong_ordering::equal;
}

/// Sorts the rows, in parallel if they are many, and moves the distinct ones to the front. Returns their
/// count. Rows of two cells must be aligned as words.
size_t sort_distinct(Cell* rows, size_t count, size_t width, Environment& environment);

}  // namespace gyre
