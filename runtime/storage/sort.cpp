// Short rows are sorted as integers, by Highway's vectorised quicksort. Long inputs are first split among
// sampled pivots, so that the parts can be sorted in parallel.
#include "runtime/storage/sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "runtime/storage/parallel.h"

namespace gyre {
namespace {

constexpr size_t kSplitAbove = size_t{1} << 19U;
constexpr size_t kParts = 128;

template <class T>
void sort_integers(T* items, size_t count) {
  thread_local const hwy::Sorter sorter;
  sorter(items, count, hwy::SortAscending());
}

void sort_padded(Cell* rows, size_t count, size_t width) {
  std::vector<hwy::uint128_t> padded(count);
  for (size_t row = 0; row < count; ++row)
    std::memcpy(&padded[row], rows + (row * width), width * sizeof(Cell));
  sort_integers(padded.data(), count);
  for (size_t row = 0; row < count; ++row)
    std::memcpy(rows + (row * width), &padded[row], width * sizeof(Cell));
}

void sort_indirectly(Cell* rows, size_t count, size_t width) {
  const std::vector<Cell> copy(rows, rows + (count * width));
  std::vector<const Cell*> order(count);
  for (size_t row = 0; row < count; ++row) order[row] = &copy[row * width];
  std::sort(order.begin(), order.end(), [width](const Cell* left, const Cell* right) {
    return std::is_lt(compare_rows(left, right, width));
  });
  for (size_t row = 0; row < count; ++row) std::copy_n(order[row], width, rows + (row * width));
}

bool is_sorted(const Cell* rows, size_t count, size_t width) {
  for (size_t row = 1; row < count; ++row) {
    if (std::is_gt(compare_rows(rows + ((row - 1) * width), rows + (row * width), width))) return false;
  }
  return true;
}

template <class T>
size_t sort_distinct_integers(T* items, size_t count) {
  if (!std::is_sorted(items, items + count)) sort_integers(items, count);
  size_t kept = 1;
  T previous = items[0];
  for (size_t position = 1; position < count; ++position) {
    const T item = items[position];
    items[kept] = item;
    kept += item != previous ? 1 : 0;
    previous = item;
  }
  return kept;
}

size_t sort_distinct_serially(Cell* rows, size_t count, size_t width) {
  if (count <= 1) return count;
  if (width == 1) return sort_distinct_integers(rows, count);
  if (width == 2) return sort_distinct_integers(reinterpret_cast<uint64_t*>(rows), count);
  if (!is_sorted(rows, count, width)) (width <= 4 ? sort_padded : sort_indirectly)(rows, count, width);
  size_t kept = 1;
  for (size_t row = 1; row < count; ++row) {
    if (std::is_eq(compare_rows(rows + ((kept - 1) * width), rows + (row * width), width))) continue;
    std::memmove(rows + (kept++ * width), rows + (row * width), width * sizeof(Cell));
  }
  return kept;
}

/// Equal rows fall in one part, and the parts are in order.
class Pivots {
 public:
  Pivots(const Cell* rows, size_t count, size_t width) : width_(width) {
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

  [[nodiscard]] uint8_t part_of(const Cell* row) const {
    size_t part = 0;
    for (size_t step = kParts / 2; step > 0; step /= 2) {
      part += std::is_gteq(compare_rows(row, &pivots_[(part + step) * width_], width_)) ? step : 0;
    }
    return static_cast<uint8_t>(part);
  }

 private:
  size_t width_;
  std::vector<Cell> pivots_;
};

size_t sort_distinct_in_parts(Cell* rows, size_t count, size_t width, Environment& environment) {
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
    parts[row] = pivots.part_of(rows + (row * width));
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
    std::copy_n(rows + (row * width), width, &split[cursors[(stripe * kParts) + parts[row]]++ * width]);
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
  if (count <= kSplitAbove) return sort_distinct_serially(rows, count, width);
  return sort_distinct_in_parts(rows, count, width, environment);
}

}  // namespace gyre
