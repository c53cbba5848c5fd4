#include "runtime/storage/dictionary.h"

#include <algorithm>
#include <bit>

#include "runtime/base/error.h"
#include "runtime/storage/parallel.h"

namespace gyre {
namespace {

size_t checked_capacity(size_t capacity) {
  if (capacity >= kNoId) throw Error("error: a column has more than 4 billion distinct values");
  return capacity;
}

}  // namespace

Dictionary::Dictionary(Memory& memory, size_t capacity)
    : memory_(&memory),
      values_(memory, checked_capacity(capacity)),
      slots_(memory, std::bit_ceil((2 * capacity) + 1)),
      view_{values_.data(), slots_.data(), slots_.size() - 1} {}

void Dictionary::append(std::span<const Word> words) {
  parallel_ranges(words.size(), size_t{1} << 14U, [&](size_t begin, size_t end) {
    for (size_t position = begin; position < end; ++position) {
      constexpr size_t kAhead = 16;
      if (position + kAhead < end)
        __builtin_prefetch(&slots_[mix(0, words[position + kAhead], true) & view_.mask]);
      const size_t id = size_ + position;
      values_[id] = words[position];
      for (uint64_t slot = mix(0, words[position], true);; ++slot) {
        const std::atomic_ref entry(slots_[slot & view_.mask]);
        Cell empty = 0;
        if (entry.load(std::memory_order_relaxed) == 0 &&
            entry.compare_exchange_strong(empty, static_cast<Cell>(id + 1), std::memory_order_relaxed)) {
          break;
        }
      }
    }
  });
  size_ += words.size();
}

void Dictionary::find_all(Column words, size_t count, Cell* ids) const {
  constexpr size_t kAhead = 16;
  const auto home = [&](size_t row) { return &slots_[mix(0, words[row], true) & view_.mask]; };
  for (size_t row = 0; row < count; ++row) {
    if (row + (2 * kAhead) < count) {
      __builtin_prefetch(home(row + (2 * kAhead)));
      __builtin_prefetch(values_.data() + std::max<Cell>(*home(row + kAhead), 1) - 1);
    }
    ids[row] = static_cast<Cell>(find(words[row]));
  }
}

void Dictionary::reserve(size_t capacity) {
  if (capacity <= values_.size()) return;
  Dictionary larger(*memory_, std::max(capacity, std::min<size_t>(2 * values_.size(), kNoId - 1)));
  larger.append({values_.data(), size_});
  larger.view_.ordered = view_.ordered;
  *this = std::move(larger);
}

}  // namespace gyre
