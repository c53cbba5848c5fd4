// Names share long prefixes, which a comparison sort would read again for every pair. This one passes the
// prefix that a group shares, sorts by the next few bytes as an integer, and goes on within each run of equal
// integers.
#include "runtime/encoding/symbol_sort.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstring>
#include <vector>

#include "runtime/storage/parallel.h"

namespace gyre {
namespace {

constexpr size_t kKeyBytes = sizeof(uint64_t) - 1;
constexpr size_t kSerialUpTo = 4096;

struct Item {
  uint64_t key;
  const char* bytes;
  uint32_t size;
  uint32_t handle;

  [[nodiscard]] std::string_view from(size_t depth) const { return {bytes + depth, size - depth}; }
};

/// The text's first bytes above their count, which tells a zero byte from the end.
uint64_t key_of(std::string_view text) {
  uint64_t bytes = 0;
  if (text.size() > kKeyBytes) {
    std::memcpy(&bytes, text.data(), sizeof bytes);
    return __builtin_bswap64(bytes) | 0xFFU;
  }
  for (size_t at = 0; at < text.size(); ++at)
    bytes |= uint64_t{static_cast<unsigned char>(text[at])} << (8 * (kKeyBytes - at));
  return bytes | text.size();
}

/// The length of the prefix that all share, which is at least `depth`.
size_t shared_length(std::span<const Item> items, size_t depth) {
  std::string_view shared = items.back().from(depth);
  for (size_t index = 0; index < items.size() && !shared.empty(); ++index) {
    const std::string_view text = items[index].from(depth);
    if (!text.starts_with(shared)) shared = {shared.begin(), std::ranges::mismatch(shared, text).in1};
  }
  return depth + shared.size();
}

/// The items share `depth` bytes. `levels` bounds the recursion.
void sort_from(std::span<Item> items, size_t depth, unsigned levels) {
  if (items.size() <= 3 || levels == 0) {
    std::ranges::sort(items, {}, [&](const Item& item) { return item.from(depth); });
    return;
  }
  depth = shared_length(items, depth);
  parallel_ranges(items.size(), kSerialUpTo, [&](size_t begin, size_t end) {
    for (Item& item : items.subspan(begin, end - begin)) item.key = key_of(item.from(depth));
  });
  boost::sort::pdqsort_branchless(items.begin(), items.end(),
                                  [](const Item& left, const Item& right) { return left.key < right.key; });
  std::vector<std::span<Item>> runs;
  for (size_t begin = 0, end = 0; begin < items.size(); begin = end) {
    while (end < items.size() && items[end].key == items[begin].key) ++end;
    if (end - begin > 1) runs.push_back(items.subspan(begin, end - begin));
  }
  parallel_uneven(runs.size(), std::max<size_t>(runs.size() * kSerialUpTo / items.size(), 1),
                  [&](size_t begin, size_t end) {
                    for (size_t run = begin; run < end; ++run)
                      sort_from(runs[run], depth + kKeyBytes, levels - 1);
                  });
}

}  // namespace

void sort_symbols(std::span<Word> handles, const ValuePool& pool) {
  constexpr unsigned kMostLevels = 32;
  std::vector<Item> items(handles.size());
  parallel_ranges(items.size(), kSerialUpTo, [&](size_t begin, size_t end) {
    for (size_t index = begin; index < end; ++index) {
      const std::string_view text = pool.symbol(handles[index]);
      items[index] = {0, text.data(), static_cast<uint32_t>(text.size()),
                      static_cast<uint32_t>(handles[index])};
    }
  });
  sort_from(items, 0, kMostLevels);
  std::ranges::transform(items, handles.begin(), &Item::handle);
}

}  // namespace gyre
