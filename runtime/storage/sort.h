// Sorts packed rows. A row is `width` cells that read as one little-endian integer.
#pragma once

#include <compare>
#include <type_traits>

#include "runtime/storage/environment.h"

namespace gyre {

inline std::strong_ordering compare_rows(const Cell* left, const Cell* right, size_t width) {
  for (size_t cell = width; cell-- > 0;) {
    if (left[cell] != right[cell]) return left[cell] <=> right[cell];
  }
  return std::strong_ordering::equal;
}

/// Calls `body` with the width as a constant if it is small, so that moving or comparing a row is no loop.
template <class Body>
decltype(auto) with_width(size_t width, const Body& body) {
  switch (width) {
    case 1:
      return body(std::integral_constant<size_t, 1>());
    case 2:
      return body(std::integral_constant<size_t, 2>());
    case 3:
      return body(std::integral_constant<size_t, 3>());
    case 4:
      return body(std::integral_constant<size_t, 4>());
    default:
      return body(width);
  }
}

template <class Width>
void move_row(const Cell* from, Cell* to, Width width) {
  for (size_t cell = 0; cell < width; ++cell) to[cell] = from[cell];
}

/// Turns counts into where each one's items start.
template <class Counts>
void counts_to_starts(Counts& counts) {
  typename Counts::value_type next = 0;
  for (auto& count : counts) next += std::exchange(count, next);
}

/// Sorts the rows, in parallel if they are many, and moves the distinct ones to the front. Returns their
/// count.
size_t sort_distinct(Cell* rows, size_t count, size_t width, Environment& environment);

}  // namespace gyre
