#include "runtime/storage/bucket_directory.h"

#include <algorithm>
#include <bit>

#include "runtime/storage/spin_lock.h"

namespace gyre {

BucketDirectory::BucketDirectory(Memory& memory, size_t buckets)
    : memory_(memory), pages_(memory, (buckets / kPageBuckets) + 1) {
  std::fill_n(pages_.data(), pages_.size(), empty_page());
}

Bucket* BucketDirectory::empty_page() {
  static Page empty{};
  return empty.buckets.data();
}

void BucketDirectory::add_page(size_t page) {
  const SpinLock lock(lock_);
  if (page_of(page * kPageBuckets) != empty_page()) return;
  if (owned_.size() == open_pages_.size()) owned_.emplace_back(memory_, 1);
  Page& spare = owned_[open_pages_.size()][0];
  open_pages_.push_back(static_cast<uint32_t>(page));
  std::atomic_ref(pages_[page]).store(spare.buckets.data(), std::memory_order_release);
}

void BucketDirectory::mark(size_t number, bool is_used) {
  const std::atomic_ref word(reinterpret_cast<Page*>(page_of(number))->used[number % kPageBuckets / 64]);
  const uint64_t bit = uint64_t{1} << (number % 64);
  if (((word.load(std::memory_order_relaxed) & bit) != 0) != is_used)
    word.fetch_xor(bit, std::memory_order_relaxed);
}

void BucketDirectory::list_used(std::vector<Cell>& numbers) {
  numbers.clear();
  std::ranges::sort(open_pages_);
  for (const uint32_t page : open_pages_) {
    size_t first = page * kPageBuckets;
    for (const uint64_t word : static_cast<Page*>(pages_[page])->used) {
      for (uint64_t bits = word; bits != 0; bits &= bits - 1)
        numbers.push_back(static_cast<Cell>(first + std::countr_zero(bits)));
      first += 64;
    }
  }
}

void BucketDirectory::clear() {
  for (const uint32_t page : open_pages_)
    static_cast<Page*>(std::exchange(pages_[page], empty_page()))->used = {};
  open_pages_.clear();
  constexpr size_t kSparePages = 32;
  if (owned_.size() > kSparePages) owned_.resize(kSparePages);
}

}  // namespace gyre
