// A radix sort from the highest bit in which the rows differ. Long inputs are first split among sampled
// pivots, so that the parts can be sorted in parallel.
#include "runtime/storage/sort.h"

#include <algorithm>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <numeric>

#include "runtime/storage/parallel.h"

namespace gyre {
namespace {

constexpr size_t kSplitAbove = size_t{1} << 19U;
constexpr size_t kParts = 128;
constexpr size_t kInsertionBelow = 24;
constexpr unsigned kMostDigitBits = 11;

template <class Width>
void insertion_sort(Cell* rows, size_t count, Width width, Cell* spare) {
  for (size_t row = 1; row < count; ++row) {
    Cell* hole = rows + (row * width);
    if (!std::is_lt(compare_rows(hole, hole - width, width))) continue;
    move_row(hole, spare, width);
    for (; hole != rows && std::is_lt(compare_rows(spare, hole - width, width)); hole -= width)
      move_row(hole - width, hole, width);
    move_row(spare, hole, width);
  }
}

/// The rows agree in all cells from `cells` up. `scratch` has room for them.
template <class Width>
void radix_sort(Cell* rows, size_t count, Width width, size_t cells, Cell* scratch) {
  if (count < kInsertionBelow) return insertion_sort(rows, count, width, scratch);
  Cell varying = 0;
  for (; cells > 0; --cells) {
    for (size_t row = 1; row < count; ++row) varying |= rows[(row * width) + cells - 1] ^ rows[cells - 1];
    if (varying != 0) break;
  }
  if (varying == 0) return;
  const auto top = static_cast<unsigned>(std::bit_width(varying));
  const unsigned bits = std::min({top, static_cast<unsigned>(std::bit_width(count)) - 1, kMostDigitBits});
  const auto digit = [=](size_t row) {
    return (rows[(row * width) + cells - 1] >> (top - bits)) & ((1U << bits) - 1);
  };
  boost::container::small_vector<size_t, 64> ends(size_t{1} << bits);
  for (size_t row = 0; row < count; ++row) ++ends[digit(row)];
  counts_to_starts(ends);
  for (size_t row = 0; row < count; ++row)
    move_row(rows + (row * width), scratch + (ends[digit(row)]++ * width), width);
  std::copy_n(scratch, count * width, rows);
  size_t begin = 0;
  for (const size_t end : ends) {
    if (end - begin > 1) radix_sort(rows + (begin * width), end - begin, width, cells, scratch);
    begin = end;
  }
}

/// How many of the first rows are distinct and in order. There is at least one.
template <class Width>
size_t count_ascending(const Cell* rows, size_t count, Width width) {
  size_t row = 1;
  while (row < count && std::is_lt(compare_rows(rows + ((row - 1) * width), rows + (row * width), width)))
    ++row;
  return row;
}

template <class Width>
size_t sort_distinct_of_width(Cell* rows, size_t count, Width width) {
  const auto at = [=](size_t row) { return rows + (row * width); };
  size_t ascending = count_ascending(rows, count, width);
  size_t sorted = ascending;
  while (sorted < count && std::is_lteq(compare_rows(at(sorted - 1), at(sorted), width))) ++sorted;
  if (sorted < count) {
    boost::container::small_vector<Cell, 256> scratch(count * width, boost::container::default_init);
    radix_sort(rows, count, width, width, scratch.data());
    ascending = 1;
  }
  size_t kept = ascending;
  for (size_t row = ascending; row < count; ++row) {
    const bool repeats = std::is_eq(compare_rows(at(kept - 1), at(row), width));
    move_row(at(row), at(kept), width);
    kept += repeats ? 0 : 1;
  }
  return kept;
}

size_t sort_distinct_serially(Cell* rows, size_t count, size_t width) {
  return count <= 1
             ? count
             : with_width(width, [&](auto cells) { return sort_distinct_of_width(rows, count, cells); });
}

/// Equal rows fall in one part, and the parts are in order.
class Pivots {
 public:
  Pivots(const Cell* rows, size_t count, size_t width) {
    constexpr size_t kOversampling = 16;
    std::vector<Cell> sample;
    for (size_t drawn = 0; drawn < kParts * kOversampling; ++drawn) {
      const Cell* row = rows + ((mix(0, drawn, false) % count) * width);
      sample.insert(sample.end(), row, row + width);
    }
    const size_t distinct = sort_distinct_serially(sample.data(), kParts * kOversampling, width);
    for (size_t part = 0; part < kParts; ++part) {
      const Cell* row = &sample[part * distinct / kParts * width];
      pivots_.insert(pivots_.end(), row, row + width);
    }
  }

  template <class Width>
  [[nodiscard]] uint8_t part_of(const Cell* row, Width width) const {
    size_t part = 0;
    for (size_t step = kParts / 2; step > 0; step /= 2) {
      part += std::is_gteq(compare_rows(row, &pivots_[(part + step) * width], width)) ? step : 0;
    }
    return static_cast<uint8_t>(part);
  }

 private:
  std::vector<Cell> pivots_;
};

template <class Width>
size_t sort_distinct_in_parts(Cell* rows, size_t count, Width width, Environment& environment) {
  const Pivots pivots(rows, count, width);
  const size_t stripes = count / (kSplitAbove / 8);
  const auto for_each_row_of_stripes = [&](const auto& visit) {
    parallel_uneven(stripes, 1, [&](size_t stripe, size_t) {
      environment.cancellation.throw_if_requested();
      for (size_t row = stripe * count / stripes; row < (stripe + 1) * count / stripes; ++row)
        visit(stripe, row);
    });
  };
  const Buffer<uint8_t> parts(environment.memory, count);
  std::vector<size_t> cursors(stripes * kParts);
  for_each_row_of_stripes([&](size_t stripe, size_t row) {
    parts[row] = pivots.part_of(rows + (row * width), width);
    ++cursors[(stripe * kParts) + parts[row]];
  });
  std::vector<size_t> starts(kParts + 1);
  for (size_t part = 0; part < kParts; ++part) {
    size_t next = starts[part];
    for (size_t stripe = 0; stripe < stripes; ++stripe)
      next += std::exchange(cursors[(stripe * kParts) + part], next);
    starts[part + 1] = next;
  }
  const Buffer<Cell> split(environment.memory, count * width);
  for_each_row_of_stripes([&](size_t stripe, size_t row) {
    move_row(rows + (row * width), &split[cursors[(stripe * kParts) + parts[row]]++ * width], width);
  });
  std::vector<size_t> kept(kParts + 1);
  parallel_uneven(kParts, 1, [&](size_t part, size_t) {
    environment.cancellation.throw_if_requested();
    kept[part + 1] =
        sort_distinct_serially(&split[starts[part] * width], starts[part + 1] - starts[part], width);
  });
  std::partial_sum(kept.begin(), kept.end(), kept.begin());
  parallel_uneven(kParts, 1, [&](size_t part, size_t) {
    std::copy_n(&split[starts[part] * width], (kept[part + 1] - kept[part]) * width,
                rows + (kept[part] * width));
  });
  return kept.back();
}

}  // namespace

size_t sort_distinct(Cell* rows, size_t count, size_t width, Environment& environment) {
  if (width == 0) return std::min<size_t>(count, 1);
  // On one thread, parts only serve to look for a cancellation now and then.
  if (count <= (thread_count() > 1 ? 1 : 8) * kSplitAbove) return sort_distinct_serially(rows, count, width);
  return with_width(width, [&](auto cells) {
    return count_ascending(rows, count, cells) == count
               ? count
               : sort_distinct_in_parts(rows, count, cells, environment);
  });
}

}  // namespace gyre
