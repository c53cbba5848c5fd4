#include "runtime/base/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/base/pages.h"

namespace gyre {
namespace {

constexpr size_t kHugePage = size_t{2} << 20U;
constexpr size_t kMapAbove = size_t{1} << 20U;
constexpr int64_t kStripeLimit = int64_t{256} << 10U;

size_t mapped_size(size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

void* map_block(size_t bytes) {
  // The kernel aligns mappings of whole huge pages, and huge pages save most of the cost of first touches.
  void* block = mmap(nullptr, mapped_size(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) return nullptr;
  use_huge_pages(block, bytes, true);
  return block;
}

}  // namespace

void use_huge_pages(void* block, size_t bytes, bool huge) {
  if (bytes <= kMapAbove) return;
  // A last one that would be mostly waste is left to small pages.
  madvise(block, mapped_size(huge ? bytes - (kHugePage / 2) : bytes), huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

size_t Memory::used() const { return static_cast<size_t>(std::max<int64_t>(total_.load(), 0)); }

bool Memory::count(int64_t bytes) {
  static std::atomic<size_t> threads{0};
  thread_local const size_t thread = threads++;
  std::atomic<int64_t>& stripe = stripes_[thread % stripes_.size()].bytes;
  if (std::abs(stripe.fetch_add(bytes, std::memory_order_relaxed) + bytes) < kStripeLimit) return true;
  const int64_t moved = stripe.exchange(0, std::memory_order_relaxed);
  const int64_t total = total_.fetch_add(moved, std::memory_order_relaxed) + moved;
  if (total > static_cast<int64_t>(limit_)) return false;
  int64_t peak = peak_.load(std::memory_order_relaxed);
  while (total > peak && !peak_.compare_exchange_weak(peak, total, std::memory_order_relaxed)) {
  }
  return true;
}

void Memory::charge(size_t bytes) {
  if (count(static_cast<int64_t>(bytes))) return;
  refund(bytes);
  throw MemoryLimitExceeded();
}

void* Memory::do_allocate(size_t bytes, size_t /*alignment*/) {
  charge(bytes);
  void* block = bytes > kMapAbove ? map_block(bytes) : std::calloc(std::max<size_t>(bytes, 1), 1);
  if (block != nullptr) return block;
  refund(bytes);
  throw MemoryLimitExceeded();
}

void Memory::do_deallocate(void* block, size_t bytes, size_t /*alignment*/) {
  refund(bytes);
  if (bytes > kMapAbove) {
    munmap(block, mapped_size(bytes));
  } else {
    std::free(block);
  }
}

void GradualBuffers::defer(size_t bytes) {
  uncounted_ += static_cast<int64_t>(bytes);
  memory_.count(-static_cast<int64_t>(bytes));
}

void GradualBuffers::use_small_pages(void* block, size_t bytes) { use_huge_pages(block, bytes, false); }

void GradualBuffers::fill(size_t bytes) {
  if (!gradual_) return;
  uncounted_ -= static_cast<int64_t>(bytes);
  if (!memory_.count(static_cast<int64_t>(bytes))) throw MemoryLimitExceeded();
}

std::shared_ptr<void> Slabs::allocate(size_t bytes) {
  bytes = (bytes + 7) / 8 * 8;
  const std::lock_guard lock(mutex_);
  if (!slab_ || used_ + bytes > slab_->size()) {
    const size_t grown = slab_ ? std::min(4 * slab_->size(), 2 * kHugePage) : 0;
    slab_ = std::make_shared<Buffer<std::byte>>(memory_, std::max(bytes, grown));
    used_ = 0;
  }
  return {slab_, slab_->data() + std::exchange(used_, used_ + bytes)};
}

void Slabs::reset() {
  const std::lock_guard lock(mutex_);
  slab_.reset();
}

}  // namespace gyre
