#pragma once

#include <mutex>
#include <optional>

#include "runtime/storage/summary.h"

namespace gyre {

/// The count of a group's rows. Throws an Error if it does not fit.
uint32_t group_size(size_t rows);

/// The distinct rows of some columns of a relation, sorted, in groups that share the grouped ones. A group
/// is found by its id, which makes the index an adjacency array, or through a hash table of the keys that
/// occur. Rows that arrive later are merged into their group, which then moves to memory of its own.
class Index {
 public:
  /// `rows` has all the relation's columns. For a masked index they are a Table's entries.
  /// The layout must outlive it.
  Index(Environment& environment, const RelationLayout& layout, IndexKey key, const RowSource& rows,
        std::optional<size_t> expected_groups = {});
  ~Index();
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  void insert(const RowSource& rows);
  /// Not once it `has_appended`. From then on it stays sorted.
  void erase(const RowSource& rows);

  [[nodiscard]] bool has_appended() const { return has_appended_; }
  /// Whether most of its hash table is taken by keys whose rows have all been erased.
  [[nodiscard]] bool is_hollow() const { return keys_ && keys_->size() > (2 * key_count_) + kChunkRows; }

  /// From now on, the column at this position, which is not grouped, is sorted by value and not by code.
  void sort_by_value(uint32_t position);
  /// Until this is called, a few rows for a large group may be appended to it, since merging would move most
  /// of it.
  void stay_sorted() { stays_sorted_ = true; }
  [[nodiscard]] bool serves(const RowOrder& order) const {
    return order.is_any || (order.by_value == by_value_ && !has_appended_);
  }

  /// They last until rows are inserted or erased.
  [[nodiscard]] Summaries& summaries(const SummaryKey& key) const;

  /// Whether it has grown so that a rebuilt one would be direct.
  [[nodiscard]] bool outgrew_hashing() const;

  /// `row` has all the relation's columns.
  [[nodiscard]] bool contains(const Code* row) const;

  /// Not of a masked index. Column `i` is `key().columns[i]`. The rows are in the order of their codes if
  /// `sorted()`.
  [[nodiscard]] RowSource rows() const;
  [[nodiscard]] bool sorted() const { return !keys_ || keys_->ordered(); }

  /// Whether an index with the same key has that chunk of `rows`, with no other row between any two of a
  /// group.
  [[nodiscard]] bool shares_chunk(size_t chunk, const Index& other) const;

  /// The distinct values of the first column, if that alone is grouped.
  [[nodiscard]] RowSource keys() const;
  [[nodiscard]] size_t key_count() const { return key_count_; }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] const IndexKey& key() const { return key_; }
  [[nodiscard]] const IndexView& view() const { return view_; }

 private:
  struct Comparison;
  struct Position {
    uint32_t group = 0;
    uint32_t row = 0;
  };

  [[nodiscard]] bool suits_direct(size_t rows, size_t groups) const;
  void build_direct(const RowSource& rows);
  void build_by_sorting(const RowSource& rows);
  void pack(const Chunk& chunk, size_t first, Cell* rows, size_t stride) const;
  void count_rows();

  [[nodiscard]] Code key_of(size_t group) const { return keys_ ? keys_->value(group) : group; }
  [[nodiscard]] Code group_of(Code key) const { return keys_ ? keys_->find(key) : key; }
  void add_missing_groups(const Index& added);
  void merge_group(IndexGroup& group, const IndexGroup& added);
  void subtract_group(IndexGroup& group, const IndexGroup& erased) const;
  /// Calls `update` for each group that `rows` has too, and keeps the counts right.
  void update_groups(const Index& rows, FunctionRef<void(IndexGroup&, const IndexGroup&)> update);
  void free_group(IndexGroup& group);

  [[nodiscard]] const std::vector<Position>& chunk_starts() const;
  [[nodiscard]] Chunk read_chunk(Position begin, Position end, ChunkBuffer& buffer) const;

  Environment& environment_;
  const RelationLayout& layout_;
  IndexKey key_;
  IndexRowFormat format_;
  /// By position in the key, and then the mask: each column, and its place among those of the given rows.
  std::vector<ColumnLayout> columns_;
  Columns sources_;
  Buffer<Cell> rows_;
  Buffer<IndexGroup> groups_;
  std::optional<Dictionary> keys_;
  IndexView view_;
  size_t size_ = 0;
  size_t key_count_ = 0;
  bool has_moved_groups_ = false;
  std::optional<uint32_t> by_value_;
  bool stays_sorted_ = false;
  std::atomic<bool> has_appended_ = false;

  mutable std::mutex mutex_;  ///< For what is computed on demand.
  mutable std::vector<std::unique_ptr<Summaries>> summaries_;
  mutable std::vector<Position> chunk_starts_;
};

}  // namespace gyre
