#include "compiler/driver/input_sizes.h"

#include <limits>
#include <set>

namespace gyre {
namespace {

/// The k least of n uniform hashes end near k / n of their range.
double distinct_values(const BaseRows& rows, size_t position) {
  constexpr size_t kKept = 1024;
  constexpr uint64_t kGreatest = std::numeric_limits<uint64_t>::max();
  std::set<uint64_t> least;
  uint64_t bound = kGreatest;
  for (const std::shared_ptr<BaseBatch>& batch : rows) {
    const Chunk& chunk = batch->words.chunk;
    for (size_t row = 0; row < chunk.count; ++row) {
      const uint64_t hash = mix(mix(0, chunk.columns[position][row], true), 0, true);
      if (hash >= bound || !least.insert(hash).second || least.size() <= kKept) continue;
      bound = least.extract(std::prev(least.end())).value();
    }
  }
  return static_cast<double>(least.size()) * (static_cast<double>(kGreatest) / static_cast<double>(bound));
}

}  // namespace

Size measure_size(const BaseRows& rows, size_t arity) {
  Size size{static_cast<double>(row_count(rows)), {}};
  for (size_t column = 0; column < arity; ++column)
    size.distinct.push_back(std::min(distinct_values(rows, column), size.rows));
  return size;
}

}  // namespace gyre
