#pragma once

#include "runtime/storage/bucket_directory.h"
#include "runtime/storage/bucket_pool.h"
#include "runtime/storage/store.h"

namespace gyre {

/// A small hash table, with a lock, for each value of the bucket column or else for each of 256 hash shards.
/// With a block column a bucket is a sparse bitmap, and becomes a plain one when that is no larger.
class TableStore final : public Store {
 public:
  TableStore(Environment& environment, const RelationLayout& layout);
  ~TableStore() override;

  void add(const Chunk& chunk) override;
  /// Spares the shards their first few rounds of growth.
  void expect_exactly(size_t rows) {
    usual_entries_ = layout_.bucket ? usual_entries_ : std::min(1 + (rows / 128), kMostUsualEntries);
  }

  /// A bucket must be opened before it is locked.
  Bucket& open(size_t number) { return buckets_.open(number); }
  /// Makes room in a bucket whose lock the caller holds.
  void grow(size_t number);

  RowSource rows() override { return in_chunks(true); }
  RowSource entries() override { return in_chunks(false); }

  /// The ids whose buckets have rows.
  RowSource bucket_keys();

  size_t count_held(const Chunk& chunk) override;
  bool find(Code* row) const override;
  RowSource rows_not_in(Store& other) override;
  const void* view() override { return &view_; }

 private:
  static constexpr size_t kMostUsualEntries = 56;

  using Entry = boost::container::small_vector<Cell, 16>;

  /// Slots [first_slot, end_slot) of one bucket, or all slots of several.
  struct SlotRange {
    size_t first_bucket = 0;
    size_t end_bucket = 0;
    size_t first_slot = 0;
    size_t end_slot = ~size_t{0};
  };

  size_t count_rows() override;
  void drop_rows() override;
  size_t merge_from(Store& added, bool overwrite) override;
  size_t erase_rows(Store& rows) override;
  void erase_entry(size_t number, Cell* entry);
  size_t merge_bucket(size_t number, TableStore& source, bool overwrite);
  /// Into an empty bucket. Returns its rows.
  size_t copy_bucket(size_t number, const Bucket& added);
  void grow(Bucket& bucket);
  void note_usual_entries();

  /// Small tables fill further: they are most of the memory, and their clusters stay short.
  static size_t most_entries(size_t slots) { return slots <= 64 ? slots * 7 / 8 : slots * 3 / 4; }

  static size_t slots_of(const Bucket& bucket) {
    return bucket.entries() == nullptr ? 0 : size_t{1} << bucket.bits();
  }
  /// Exact, unless it is direct.
  static size_t entries_at_most(const Bucket& bucket) {
    return bucket.direct() ? slots_of(bucket) : most_entries(slots_of(bucket)) - bucket.room();
  }
  [[nodiscard]] Cell* entry_at(const Bucket& bucket, size_t slot) const {
    return bucket.entries() + (slot * format_.cells);
  }
  [[nodiscard]] uint64_t hash(const Cell* entry) const;
  /// The entry with this one's key, or the empty one where it would go.
  [[nodiscard]] Cell* find(const Bucket& bucket, const Cell* entry) const;
  /// The same for a key that is known to be absent.
  [[nodiscard]] Cell* find_empty(const Bucket& bucket, const Cell* entry) const;
  [[nodiscard]] bool beats(const Cell* offered, const Cell* held, bool overwrite) const;
  /// `held` may be empty.
  void add_held_sum(Cell* entry, const Cell* held) const;
  /// Returns the bits of the entry's mask that changed the bucket, and counts new rows into `gained`.
  /// A union leaves in the entry only the bits that were new.
  Cell merge_entry(Bucket& bucket, Cell* entry, bool overwrite, size_t& gained);
  /// Returns the number of its bucket.
  template <class CodeOf>
  size_t to_entry(const CodeOf& code_of, Entry& entry) const;
  /// The entry that has the row's key, or else an empty one or null. `bit` is the row's place in its mask.
  [[nodiscard]] Cell* entry_of(const Code* row, size_t& bucket, Cell& bit) const;
  void rebuild(Bucket& bucket, unsigned bits);
  void release(Bucket& bucket);
  /// Empties the bucket, and leaves pooled memory to be freed with the pool.
  void forget(Bucket& bucket);
  /// Makes room for all of `added` at once.
  void reserve(Bucket& bucket, const Bucket& added);
  [[nodiscard]] unsigned bits_for(size_t entries) const;
  [[nodiscard]] size_t count_slots(const Bucket& bucket, size_t first, size_t end) const;

  const std::vector<Cell>& used_buckets();
  Chunk read(const SlotRange& range, bool as_rows, ChunkBuffer& buffer) const;
  RowSource in_chunks(bool as_rows);

  const TableEntryFormat format_;
  size_t blocks_ = ~size_t{0};  ///< How many keys a bucket can have, if it can become a bitmap.
  PerColumn<bool> wide_keys_;
  size_t usual_entries_ = 1;  ///< What a new bucket gets room for.
  BucketPool pool_;
  BucketDirectory buckets_;
  TableView view_;
  std::vector<Cell> used_list_;
  uint64_t used_stamp_ = 0;

  /// A small table, such as most working sets, is read by many tasks.
  struct Listing {
    uint64_t stamp = 0;
    ChunkBuffer buffer;
    Chunk chunk;
  };
  std::array<Listing, 2> listings_;  ///< As entries, and as rows.
};

}  // namespace gyre
