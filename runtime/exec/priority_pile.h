#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "runtime/schedule/layout.h"
#include "runtime/storage/parallel.h"

namespace gyre {

/// Rows of codes, one after another.
using PackedRows = std::vector<Code>;

/// Ranks a row: the less, the better.
struct Priority {
  std::optional<uint32_t> column;
  Code flip = 0;

  Code operator()(const Code* row) const { return column ? row[*column] ^ flip : 0; }
};

/// A radix heap that gives out its best rows many at a time. A row lies in the bucket of the highest bit in
/// which its priority differs from the floor, so no row may be better than the floor.
class PriorityPile {
 public:
  PriorityPile(size_t arity, Priority priority) : arity_(arity), priority_(priority) {}

  void add(const Code* row) {
    PackedRows& bucket = buckets_[static_cast<size_t>(std::bit_width(priority_(row) ^ floor_))];
    for (size_t column = 0; column < arity_; ++column) bucket.push_back(row[column]);
  }

  void add_all(const PackedRows& rows) {
    for (size_t first = 0; first < rows.size(); first += arity_) add(&rows[first]);
  }

  /// Moves the best rows to `batch`: at most `limit`, unless they tie. Rows that are `stale` may be dropped.
  /// Returns false if none is left. Afterwards all rows that remain are worse than `ceiling()`.
  bool take(size_t limit, FunctionRef<bool(const Code*)> stale, PackedRows& batch) {
    while (buckets_.front().empty()) {
      const auto first =
          std::ranges::find_if(buckets_, [](const PackedRows& bucket) { return !bucket.empty(); });
      if (first == buckets_.end()) return false;
      raise_floor(std::exchange(*first, {}), stale);
    }
    batch = std::exchange(buckets_.front(), {});
    ceiling_ = floor_;
    for (PackedRows& bucket : buckets_) {
      if (batch.size() + bucket.size() > limit * arity_) break;
      for (size_t first = 0; first < bucket.size(); first += arity_)
        ceiling_ = std::max(ceiling_, priority_(&bucket[first]));
      batch.insert(batch.end(), bucket.begin(), bucket.end());
      bucket.clear();
    }
    return true;
  }

  /// Empties it, in no order. It may then have been given rows that are better than the floor.
  void take_all(FunctionRef<void(const PackedRows&)> take_some) {
    for (PackedRows& bucket : buckets_) take_some(std::exchange(bucket, {}));
  }

  [[nodiscard]] Code floor() const { return floor_; }
  [[nodiscard]] Code ceiling() const { return ceiling_; }

 private:
  /// `best` was the first bucket. Its rows all land in earlier ones, and the later ones stay right.
  void raise_floor(PackedRows best, FunctionRef<bool(const Code*)> stale) {
    size_t kept = 0;
    Code least = ~Code{0};
    for (size_t first = 0; first < best.size(); first += arity_) {
      if (stale(&best[first])) continue;
      least = std::min(least, priority_(&best[first]));
      for (size_t column = 0; column < arity_; ++column) best[kept++] = best[first + column];
    }
    best.resize(kept);
    if (kept > 0) floor_ = least;
    add_all(best);
  }

  size_t arity_;
  Priority priority_;
  std::array<PackedRows, 65> buckets_;
  Code floor_ = 0;
  Code ceiling_ = 0;
};

}  // namespace gyre
