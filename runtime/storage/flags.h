#pragma once

#include <atomic>
#include <vector>

#include "runtime/base/memory.h"
#include "runtime/schedule/views.h"

namespace gyre {

/// A set of small integers that threads add to without locks. Listing and clearing cost what it holds.
class Flags {
 public:
  static constexpr size_t kPageSize = size_t{1} << kSummaryShift;

  Flags(Memory& memory, size_t capacity)
      : regions_(memory, (((capacity >> kRegionShift) + 8) / 8) * 8),
        summary_(memory, ((capacity >> kRegionShift) + 1) * kRegionPages),
        flags_(memory, ((capacity / kPageSize) + 1) * kPageSize) {}

  [[nodiscard]] bool test(size_t key) const {
    return std::atomic_ref(flags_[key]).load(std::memory_order_relaxed) != 0;
  }

  void set(size_t key) {
    std::atomic_ref(flags_[key]).store(1, std::memory_order_relaxed);
    const std::atomic_ref summary(summary_[key >> kSummaryShift]);
    if (summary.load(std::memory_order_relaxed) != 0) return;
    summary.store(1, std::memory_order_relaxed);
    std::atomic_ref(regions_[key >> kRegionShift]).store(1, std::memory_order_relaxed);
  }

  /// Sets the flag, and tells one caller that it was the first.
  bool claim(size_t key) {
    if (test(key) || std::atomic_ref(flags_[key]).exchange(1, std::memory_order_relaxed) != 0) return false;
    set(key);
    return true;
  }

  void reset(size_t key) { flags_[key] = 0; }

  /// The pages of `kPageSize` keys that may hold any, in order. No other thread may use the set meanwhile.
  void list_pages(std::vector<uint32_t>& pages);

  /// Writes the page's keys in order, to room for `kPageSize`, and returns their count.
  size_t list_page(uint32_t page, Cell* keys) const;

  [[nodiscard]] size_t count_page(uint32_t page) const;
  void clear_page(uint32_t page);

  [[nodiscard]] FlagsView view() const { return {flags_.data(), summary_.data(), regions_.data()}; }

 private:
  static constexpr size_t kRegionPages = size_t{1} << (kRegionShift - kSummaryShift);

  Buffer<uint8_t> regions_;
  Buffer<uint8_t> summary_;
  Buffer<uint8_t> flags_;
};

}  // namespace gyre
