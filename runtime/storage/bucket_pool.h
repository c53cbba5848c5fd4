#pragma once

#include <array>
#include <vector>

#include "runtime/base/memory.h"
#include "runtime/schedule/views.h"
#include "runtime/storage/parallel.h"

namespace gyre {

/// The memory of one table's buckets. Most are tiny and live for one superstep, so those are cut from blocks
/// that are freed all at once. Safe to call from several threads, apart from `clear`.
class BucketPool {
 public:
  BucketPool(Memory& memory, size_t entry_cells) : memory_(memory), entry_cells_(entry_cells) {}

  /// 2^bits zeroed entries, after a cell for the room.
  Cell* allocate(unsigned bits);
  void release(Cell* entries, unsigned bits);

  /// Frees all buckets of sizes that are `pooled`. Others must be released one by one.
  void clear();
  static bool pooled(unsigned bits) { return bits < kPooledSizes; }

 private:
  static constexpr unsigned kPooledSizes = 4;

  /// Threads mostly have one to themselves.
  struct alignas(64) Stripe {
    uint8_t lock = 0;
    std::vector<Buffer<Cell>> blocks;
    size_t used = 0;  ///< Cells of the last block.
    /// Each released bucket starts with the address of the next.
    std::array<Cell*, kPooledSizes> released{};
  };

  [[nodiscard]] size_t cells_for(unsigned bits) const;
  Stripe& own_stripe();

  Memory& memory_;
  size_t entry_cells_;
  std::vector<Stripe> stripes_{std::vector<Stripe>(thread_count())};
};

}  // namespace gyre
