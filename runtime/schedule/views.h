// The memory that stores share with generated code, and the arithmetic that both use to find things in it.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/schedule/layout.h"

namespace gyre {

constexpr Code kNoId = 0xffff'ffff;
constexpr uint64_t kHashMultiplier = 0x9e37'79b9'7f4a'7c15;

/// Adds one code to a hash, which starts as 0. All bits of the result are usable.
constexpr uint64_t mix(uint64_t hash, Code code, bool wide) {
  const uint64_t product = (hash ^ (wide ? code ^ (code >> 32U) : code)) * kHashMultiplier;
  return product ^ (product >> 32U);
}

/// Numbers distinct words. `slots` is a linearly probed table of id + 1, with 0 for empty.
struct DictionaryView {
  const Word* values = nullptr;
  const Cell* slots = nullptr;
  uint64_t mask = 0;
  uint64_t ordered = 1;  ///< Whether ids compare as their values do.
};

/// Sorted rows of an index that share their grouped columns, which are not stored with them.
struct IndexGroup {
  Cell* rows = nullptr;
  uint32_t count = 0;
  uint32_t capacity = 0;  ///< 0 until rows have been inserted or erased.
};

/// How many rows past its end an index's own buffer can be read, to find what to prefetch.
constexpr uint64_t kLookAhead = 24;

struct IndexView {
  IndexGroup* groups = nullptr;
  uint64_t group_count = 0;
  DictionaryView keys;  ///< From the grouped columns, as one word, to their group. Without `values`, that is
                        ///< its position.
};

/// Where each column of an index lies in a row. A row reads as one little-endian integer, so the column that
/// is compared first lies last. A mask lies first, and takes no part in comparisons.
struct IndexRowFormat {
  uint32_t cells = 0;
  uint32_t group_cells = 0;       ///< The grouped columns would follow, if they were stored.
  std::vector<uint32_t> offsets;  ///< In cells, by position in the key, and then that of the mask.

  IndexRowFormat(const RelationLayout& layout, const IndexKey& key)
      : cells(key.masked ? 1 : 0), offsets(key.columns.size() + cells) {
    for (size_t position = key.columns.size(); position-- > 0;) {
      offsets[position] = cells + group_cells;
      (position < key.grouped ? group_cells : cells) += layout.columns[key.columns[position]].cells();
    }
  }
};

constexpr unsigned kSummaryShift = 8;
constexpr unsigned kRegionShift = 14;

/// A byte per key, a summary byte per 2^kSummaryShift keys, and a region byte per 2^kRegionShift keys, so
/// that few keys are found quickly.
struct FlagsView {
  uint8_t* flags = nullptr;
  uint8_t* summary = nullptr;
  uint8_t* regions = nullptr;
};

struct ArrayView {
  FlagsView present;
  void* values = nullptr;
  uint64_t native_order = 1;  ///< Whether the codes of the value columns compare as their values do.
  void* store = nullptr;      ///< For `RuntimeCalls::merge`.
};

/// An array's slot holds each value's code xor `flip`. That makes the better value the greater one, and a
/// slot whose first value is not zero is known to be present.
struct ArraySlotFormat {
  uint32_t value_bytes = 0;
  uint32_t slot_bytes = 0;
  Code flip = 0;

  explicit ArraySlotFormat(const RelationLayout& layout)
      : value_bytes(layout.values.size() == 1 && !layout.columns[layout.values[0]].wide() ? 4 : 8),
        slot_bytes(value_bytes * static_cast<uint32_t>(layout.values.size())) {
    if (layout.merge == Merge::Least) flip = value_bytes == 4 ? kNoId : ~Code{0};
  }
};

constexpr unsigned kBlockShift = 5;
constexpr Code kBlockSize = Code{1} << kBlockShift;
constexpr unsigned kShardShift = 56;
/// A handle's bucket is its remainder by this.
constexpr Code kSharedBuckets = Code{1} << 16U;

/// A linearly probed table of 2^bits entries, which always has an empty one unless it is direct. The cell
/// before the entries says how many more fit. A table has many buckets, so this is a single word.
struct Bucket {
  static constexpr unsigned kAddressBits = 48;
  /// Beside the bits in `shape`. The block number is the slot: the bucket has become a bitmap.
  static constexpr uint8_t kDirect = 0x80;

  uint32_t low_address = 0;
  uint16_t high_address = 0;
  uint8_t shape = 0;
  uint8_t lock = 0;

  [[nodiscard]] Cell* entries() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<Cell*>((uintptr_t{high_address} << 32U) | low_address);
  }
  [[nodiscard]] Cell& room() const { return entries()[-1]; }
  [[nodiscard]] unsigned bits() const { return shape & (kDirect - 1U); }
  [[nodiscard]] bool direct() const { return (shape & kDirect) != 0; }

  /// Leaves the lock alone: other threads are watching it.
  void point_to(const Cell* table, unsigned table_shape) {
    low_address = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(table));
    high_address = static_cast<uint16_t>(reinterpret_cast<uintptr_t>(table) >> 32U);
    shape = static_cast<uint8_t>(table_shape);
  }
};

constexpr unsigned kPageShift = 8;
constexpr uint64_t kPageBuckets = uint64_t{1} << kPageShift;

/// Buckets lie in pages. All pages that have not been written to are the one `empty_page`.
struct TableView {
  Bucket* const* pages = nullptr;
  const Bucket* empty_page = nullptr;
  void* store = nullptr;  ///< For `RuntimeCalls::open` and `grow`.
};

/// An entry is a mask, then the key columns but one that owns its buckets, then the values. The mask is 0 in
/// an empty entry. With a block column it has a bit per row, and that column holds the block's number; else
/// it is 1.
struct TableEntryFormat {
  Columns stored_keys;
  std::vector<uint32_t> offsets;  ///< In cells, by column.
  uint32_t key_cells = 0;
  uint32_t cells = 1;

  explicit TableEntryFormat(const RelationLayout& layout) : offsets(layout.arity()) {
    for (const uint32_t column : layout.keys) {
      if (!layout.owns_buckets(column)) stored_keys.push_back(column);
    }
    place(layout, stored_keys);
    key_cells = cells - 1;
    place(layout, layout.values);
  }

 private:
  void place(const RelationLayout& layout, const Columns& columns) {
    for (const uint32_t column : columns) {
      offsets[column] = cells;
      cells += layout.columns[column].cells();
    }
  }
};

}  // namespace gyre
