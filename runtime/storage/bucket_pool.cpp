#include "runtime/storage/bucket_pool.h"

#include <algorithm>
#include <cstring>

#include "runtime/storage/spin_lock.h"

namespace gyre {
namespace {

constexpr size_t kAddressCells = sizeof(uintptr_t) / sizeof(Cell);
constexpr size_t kFirstBlockCells = 256;
constexpr size_t kMostKeptCells = 2048;
constexpr size_t kMostBlockCells = size_t{1} << 14U;

/// A large bucket has a further cell before its room, so that no entry straddles two cache lines.
size_t header_cells(unsigned bits) { return BucketPool::pooled(bits) ? 1 : 2; }

}  // namespace

size_t BucketPool::cells_for(unsigned bits) const {
  return std::max(header_cells(bits) + (entry_cells_ << bits), kAddressCells);
}

BucketPool::Stripe& BucketPool::own_stripe() { return stripes_[thread_index() % stripes_.size()]; }

Cell* BucketPool::allocate(unsigned bits) {
  const size_t cells = cells_for(bits);
  if (!pooled(bits)) return static_cast<Cell*>(memory_.allocate(cells * sizeof(Cell))) + header_cells(bits);
  Stripe& stripe = own_stripe();
  const SpinLock lock(stripe.lock);
  Cell* bucket = stripe.released[bits];
  if (bucket != nullptr) {
    std::memcpy(static_cast<void*>(&stripe.released[bits]), bucket, sizeof(Cell*));
    std::fill_n(bucket, cells, 0);
    return bucket + header_cells(bits);
  }
  if (stripe.blocks.empty() || stripe.used + cells > stripe.blocks.back().size()) {
    const size_t grown = stripe.blocks.empty() ? kFirstBlockCells : 2 * stripe.blocks.back().size();
    stripe.blocks.emplace_back(memory_, std::max(cells, std::min(grown, kMostBlockCells)));
    stripe.used = 0;
  }
  return &stripe.blocks.back()[std::exchange(stripe.used, stripe.used + cells)] + header_cells(bits);
}

void BucketPool::release(Cell* entries, unsigned bits) {
  Cell* bucket = entries - header_cells(bits);
  if (!pooled(bits)) return memory_.deallocate(bucket, cells_for(bits) * sizeof(Cell));
  Stripe& stripe = own_stripe();
  const SpinLock lock(stripe.lock);
  std::memcpy(bucket, static_cast<const void*>(&stripe.released[bits]), sizeof(Cell*));
  stripe.released[bits] = bucket;
}

void BucketPool::clear() {
  for (Stripe& stripe : stripes_) {
    stripe.released = {};
    if (stripe.blocks.empty()) continue;
    // A working set is cleared in every superstep, and mostly small.
    const bool keeps_last = stripe.blocks.back().size() <= kMostKeptCells;
    stripe.blocks.erase(stripe.blocks.begin(), stripe.blocks.end() - (keeps_last ? 1 : 0));
    if (keeps_last) std::fill_n(stripe.blocks.back().data(), std::exchange(stripe.used, 0), 0);
  }
}

}  // namespace gyre
