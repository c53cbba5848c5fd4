#pragma once

#include "runtime/storage/probed_table.h"
#include "runtime/storage/store.h"

namespace gyre {

/// Numbers the keys of a recursive relation so that each row can be derived from rows of lower rank. Such a
/// derivation cannot run in a circle. Rows of one mask that have the same rank share an entry.
class Ranks {
 public:
  /// Above all ranks.
  static constexpr Cell kUnranked = kNoId;

  /// The layout is the relation's, and so is that of the stores that the members take.
  Ranks(Environment& environment, RelationLayout layout);

  /// Reads only the row's key.
  [[nodiscard]] Cell of(const Code* row) const;

  /// To rows that are unranked.
  void assign(Store& rows, Cell rank);

  /// Returns the least rank that one of the rows had.
  Cell revoke(Store& rows);

  /// The rows whose ranks were revoked, and that have not been dealt with. Some may since have been replaced.
  const std::unique_ptr<Store> revoked;
  /// The first relation of a recursion counts for all of them.
  Cell next_rank = 0;

 private:
  /// A mask, a rank, and the key with its block's number.
  using Entry = boost::container::small_vector<Cell, 16>;
  static constexpr size_t kRankCell = 1;
  static constexpr size_t kKeyCell = 2;

  struct Shard {
    Buffer<Cell> memory;
    ProbedTable table;
    size_t used = 0;
    uint8_t lock = 0;
  };

  [[nodiscard]] bool is_array() const { return layout_.storage == Storage::Array; }
  /// A `block_size` of 1 is for a row that has its block's number already.
  [[nodiscard]] Entry entry_for(const Code* row, Code block_size = kBlockSize) const;
  [[nodiscard]] uint64_t hash(const Cell* entry) const;
  /// The entry that has this one's key and bit, or null.
  [[nodiscard]] Cell* find(const Cell* entry) const;
  void place(const ProbedTable& table, const Cell* entry) const;
  void add(Shard& shard, std::span<const Cell> entries);
  [[nodiscard]] Code id_of(const Code* row) const {
    return layout_.keys.empty() ? 0 : row[layout_.keys.front()];
  }

  Environment& environment_;
  RelationLayout layout_;
  size_t cells_ = kKeyCell;
  Buffer<Cell> by_id_;  ///< Of an Array: one more than the rank, so that 0 is unranked.
  std::vector<Shard> shards_;
};

}  // namespace gyre
