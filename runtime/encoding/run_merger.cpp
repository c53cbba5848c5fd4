#include "runtime/encoding/run_merger.h"

#include <algorithm>

#include "runtime/storage/chunk.h"

namespace gyre {

RunMerger::RunMerger(size_t count, size_t arity, std::vector<SortKey> order, std::optional<uint64_t> limit)
    : runs(count), arity_(arity), order_(std::move(order)), limit_(limit.value_or(UINT64_MAX)) {
  for (uint32_t column = 0; column < arity; ++column) order_.push_back({column, false});
}

bool RunMerger::precedes(size_t left, size_t right, const RowType& type) const {
  const std::span ours = rest_of(runs[left]);
  const std::span theirs = rest_of(runs[right]);
  for (const auto& [column, descending] : order_) {
    if (ours[column] == theirs[column]) continue;
    return descending != std::is_lt(compare_values(ours[column], theirs[column], type.columns[column].type,
                                                   type.types, type.pool));
  }
  return false;
}

void RunMerger::rewind(const RowType& type, Refill refill) {
  given_ = 0;
  heap_.clear();
  std::ranges::fill(runs, Run());
  for (size_t run = 0; run < runs.size(); ++run) {
    if (runs[run].rows == 0) refill(run);
    if (runs[run].rows > 0) heap_.push_back(run);
  }
  std::ranges::sort(heap_, [&](size_t left, size_t right) { return precedes(left, right, type); });
}

size_t RunMerger::read(const RowType& type, std::vector<Word>& words, Refill refill) {
  const auto later = [&](size_t left, size_t right) { return precedes(right, left, type); };
  const auto least = [&] { return rest_of(runs[heap_.front()]).first(arity_); };
  words.clear();
  size_t count = 0;
  for (; count < kChunkRows && given_ < limit_ && !heap_.empty(); ++count, ++given_) {
    words.insert(words.end(), least().begin(), least().end());
    while (!heap_.empty() && std::ranges::equal(least(), std::span(words).last(arity_))) {
      std::ranges::pop_heap(heap_, later);
      if (--runs[heap_.back()].rows == 0) refill(heap_.back());
      if (runs[heap_.back()].rows > 0) {
        std::ranges::push_heap(heap_, later);
      } else {
        heap_.pop_back();
      }
    }
  }
  return count;
}

}  // namespace gyre
