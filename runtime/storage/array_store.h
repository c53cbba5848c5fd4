#pragma once

#include "runtime/storage/flags.h"
#include "runtime/storage/store.h"

namespace gyre {

/// A slot for each id of the key column. Without value columns it is a set of ids.
class ArrayStore final : public Store {
 public:
  ArrayStore(Environment& environment, const RelationLayout& layout);

  void add(const Chunk& chunk) override;
  void add_new(const Chunk& chunk) override;
  void expect(size_t rows) override;

  /// Merges in one row, from any thread, and returns whether it changed the store.
  bool merge(const Code* row);

  /// The first value column's code for a key that is present. Safe while other threads merge.
  [[nodiscard]] Code first_value(Code key) const { return load(key, 0) ^ format_.flip; }

  RowSource rows() override;
  RowSource sorted_rows() override;
  size_t count_held(const Chunk& chunk) override;
  bool find(Code* row) const override;
  const void* view() override;

  [[nodiscard]] size_t capacity() const { return capacity_; }

 private:
  static constexpr size_t kPagesPerChunk = kChunkRows / Flags::kPageSize;

  size_t count_rows() override;
  void drop_rows() override;
  size_t merge_from(Store& added, bool overwrite) override;
  size_t erase_rows(Store& rows) override;
  size_t merge_page(ArrayStore& added, uint32_t page, bool overwrite);
  size_t unite_page(ArrayStore& added, uint32_t page);
  void clear_page(uint32_t page);
  void choose_pages(bool huge);

  [[nodiscard]] Code key_of(const Code* row) const {
    return layout_.keys.empty() ? 0 : row[layout_.keys.front()];
  }
  [[nodiscard]] Code load(Code key, size_t value) const;
  void store(Code key, size_t value, Code stored);
  bool raise_to(Code key, Code stored);
  /// Whether the stored forms that `offered(i)` gives beat the row that `key` has.
  template <class Offered>
  bool beats(Code key, const Offered& offered, bool overwrite) const;

  const std::vector<uint32_t>& pages();
  Chunk read_pages(std::span<const uint32_t> pages, ChunkBuffer& buffer) const;

  const ArraySlotFormat format_;
  const size_t capacity_;
  Flags present_;
  Buffer<Word> slots_;
  std::array<uint8_t, 256> locks_{};
  ArrayView view_;
  std::atomic<bool> is_dense_ = false;
  std::vector<uint32_t> pages_;
  uint64_t pages_stamp_ = 0;
};

}  // namespace gyre
