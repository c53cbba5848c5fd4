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

/// Sorted rows of an index that share their first column, which is not stored with them.
struct IndexGroup {
  Cell* rows = nullptr;
  uint32_t count = 0;
  uint32_t capacity = 0;  ///< 0 while the rows lie in the index's own buffer.
};

struct IndexView {
  IndexGroup* groups = nullptr;
  uint64_t group_count = 0;
  DictionaryView keys;  ///< From code to group. Without `values`, the code is the group's position.
};

/// Where each column of an index lies in a row. A row reads as one little-endian integer, so the column that
/// is compared first lies last.
struct IndexRowFormat {
  uint32_t cells = 0;
  std::vector<uint32_t> offsets;  ///< In cells, by position in the key.

  IndexRowFormat(const RelationLayout& layout, const IndexKey& key) : offsets(key.columns.size()) {
    for (size_t position = key.columns.size(); position > (key.grouped ? 1 : 0); --position) {
      offsets[position - 1] = cells;
      cells += layout.columns[key.columns[position - 1]].cells();
    }
  }
};

constexpr unsigned kSummaryShift = 8;

/// A byte per key, and a summary byte per 2^kSummaryShift keys, so that few keys are found quickly.
struct FlagsView {
  uint8_t* flags = nullptr;
  uint8_t* summary = nullptr;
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

/// A linearly probed table of 2^bits entries, which always has an empty one unless it is `direct`.
struct Bucket {
  Cell* entries = nullptr;
  uint32_t room = 0;  ///< How many more entries fit before it must grow.
  uint8_t bits = 0;
  uint8_t direct = 0;  ///< The block number is the slot: the bucket has become a bitmap.
  uint8_t lock = 0;
};

struct TableView {
  Bucket* buckets = nullptr;
  void* store = nullptr;  ///< For `RuntimeCalls::grow`.
};

/// An entry is a mask, then the key columns but the bucket's, then the values. The mask is 0 in an empty
/// entry. With a block column it has a bit per row, and that column holds the block's number; else it is 1.
struct TableEntryFormat {
  Columns stored_keys;
  std::vector<uint32_t> offsets;  ///< In cells, by column.
  uint32_t key_cells = 0;
  uint32_t cells = 1;

  explicit TableEntryFormat(const RelationLayout& layout) : offsets(layout.arity()) {
    for (const uint32_t column : layout.keys) {
      if (column != layout.bucket) stored_keys.push_back(column);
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
