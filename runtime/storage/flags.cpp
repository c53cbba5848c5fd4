#include "runtime/storage/flags.h"

#include <bit>
#include <cstring>
#include <utility>

namespace gyre {
namespace {

uint64_t eight_at(const uint8_t* bytes) {
  uint64_t eight = 0;
  std::memcpy(&eight, bytes, sizeof eight);
  return eight;
}

/// A bit for each of 64 flags.
uint64_t bits_at(const uint8_t* flags) {
  constexpr uint64_t kGather = 0x0102'0408'1020'4080;
  uint64_t bits = 0;
  for (size_t byte = 0; byte < 64; byte += 8) bits |= eight_at(flags + byte);
  if (std::exchange(bits, 0) == 0) return 0;
  for (size_t byte = 0; byte < 64; byte += 8) bits |= ((eight_at(flags + byte) * kGather) >> 56U) << byte;
  return bits;
}

}  // namespace

void Flags::list_pages(std::vector<uint32_t>& pages) {
  static_assert(kRegionPages == 64);
  pages.clear();
  for (size_t first = 0; first < regions_.size(); first += 8) {
    for (uint64_t eight = eight_at(&regions_[first]); eight != 0; eight &= eight - 1) {
      const size_t region = first + (std::countr_zero(eight) / 8);
      uint64_t bits = bits_at(&summary_[region * kRegionPages]);
      if (bits == 0) regions_[region] = 0;
      for (; bits != 0; bits &= bits - 1)
        pages.push_back(static_cast<uint32_t>((region * kRegionPages) + std::countr_zero(bits)));
    }
  }
}

size_t Flags::list_page(uint32_t page, Cell* keys) const {
  size_t count = 0;
  for (size_t first = page * kPageSize; first < (page + size_t{1}) * kPageSize; first += 64) {
    uint64_t bits = bits_at(&flags_[first]);
    if (bits == ~uint64_t{0}) {
      for (Cell offset = 0; offset < 64; ++offset) keys[count + offset] = static_cast<Cell>(first) + offset;
      count += 64;
      continue;
    }
    for (; bits != 0; bits &= bits - 1) {
      keys[count++] = static_cast<Cell>(first + std::countr_zero(bits));
    }
  }
  return count;
}

size_t Flags::count_page(uint32_t page) const {
  // Each byte of `lanes` sums 32 flags. Adding neighbours first keeps the total from overflowing a byte.
  constexpr uint64_t kEvenBytes = 0x00ff'00ff'00ff'00ff;
  constexpr uint64_t kSumHalves = 0x0001'0001'0001'0001;
  uint64_t lanes = 0;
  for (size_t byte = 0; byte < kPageSize; byte += 8) lanes += eight_at(&flags_[(page * kPageSize) + byte]);
  return (((lanes & kEvenBytes) + ((lanes >> 8U) & kEvenBytes)) * kSumHalves) >> 48U;
}

void Flags::clear_page(uint32_t page) {
  std::memset(&flags_[page * kPageSize], 0, kPageSize);
  summary_[page] = 0;
}

}  // namespace gyre
