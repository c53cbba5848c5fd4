#pragma once

#include <array>
#include <vector>

#include "runtime/base/memory.h"
#include "runtime/schedule/views.h"

namespace gyre {

/// A table's buckets by number. Only the pages that are written to take memory, so a few rows cost little
/// however many ids there are. `open` and `mark` are safe to call from several threads.
class BucketDirectory {
 public:
  BucketDirectory(Memory& memory, size_t buckets);

  /// For reading only, unless it has been opened.
  Bucket& operator[](size_t number) const { return page_of(number)[number % kPageBuckets]; }
  Bucket& open(size_t number) {
    if (page_of(number) == empty_page()) add_page(number / kPageBuckets);
    return (*this)[number];
  }

  /// Notes whether an open bucket has entries.
  void mark(size_t number, bool is_used);
  /// Those that have, in order.
  void list_used(std::vector<Cell>& numbers);

  /// All buckets must be empty. Some of their pages are kept for later use.
  void clear();

  [[nodiscard]] TableView view(void* store) const {
    return {reinterpret_cast<Bucket* const*>(pages_.data()), empty_page(), store};
  }

 private:
  struct Page {
    std::array<Bucket, kPageBuckets> buckets;
    std::array<uint64_t, kPageBuckets / 64> used;
  };

  static Bucket* empty_page();
  [[nodiscard]] Bucket* page_of(size_t number) const {
    return static_cast<Bucket*>(
        std::atomic_ref(pages_[number / kPageBuckets]).load(std::memory_order_acquire));
  }
  void add_page(size_t page);

  Memory& memory_;
  Buffer<void*> pages_;
  uint8_t lock_ = 0;
  std::vector<Buffer<Page>> owned_;
  std::vector<uint32_t> open_pages_;  ///< They use the first of `owned_`.
};

}  // namespace gyre
