#include "runtime/storage/summary.h"

#include <oneapi/tbb/concurrent_unordered_map.h>

#include <algorithm>
#include <bit>
#include <mutex>

namespace gyre {
namespace {

constexpr size_t kLevelBits = 3;

constexpr size_t rows_at(size_t level) { return size_t{1} << (kLevelBits * level); }

bool is_sorted(const SummaryKey& key) { return key.cutoffs.size() > (key.fold ? 0 : 1); }

/// Knuth's two-sum: `high` collects what rounding takes from `low`.
void add_compensated(Accumulator& total, const Accumulator& part) {
  const double left = to_float(total.low);
  const double right = to_float(part.low);
  const double sum = left + right;
  const double moved = sum - left;
  const double lost = (left - (sum - moved)) + (right - moved);
  total.low = std::bit_cast<Word>(sum);
  total.high = std::bit_cast<Word>(to_float(total.high) + to_float(part.high) + lost);
}

}  // namespace

void combine(Accumulator& total, const Accumulator& part, const FoldSink& fold,
             const Environment& environment) {
  if (part.count == 0) return;
  if (fold.kind == FoldKind::Min || fold.kind == FoldKind::Max) {
    const auto is_better = [&] {
      const auto order = environment.order(part.low, total.low, fold.type);
      return fold.kind == FoldKind::Min ? std::is_lt(order) : std::is_gt(order);
    };
    if (total.count == 0 || is_better()) total.low = part.low;
  } else if (fold.type == kFloatType) {
    add_compensated(total, part);
  } else {
    total.low += part.low;
    total.high += part.high + (total.low < part.low ? 1 : 0);
  }
  total.count += part.count;
}

Summary::Summary(Environment& environment, const SummaryKey& key, std::span<const PackedColumn> columns,
                 const Cell* rows, size_t count)
    : environment_(environment),
      cutoffs_(key.cutoffs),
      columns_(columns),
      folded_(columns[key.fold || cutoffs_.size() < 2 ? key.folded : cutoffs_[1].position]),
      sink_{key.fold.value_or(cutoffs_.size() > 1 && cutoffs_[1].passes_greater ? FoldKind::Max
                                                                                : FoldKind::Min),
            key.fold == FoldKind::Count ? kNumberType : folded_.layout.type},
      rows_(rows) {
  if (is_sorted(key)) {
    add_sorted_levels(count);
  } else {
    while (rows_at(levels_.size() + 1) <= count) key.fold ? add_totals(count) : add_easiest(count);
  }
}

Word Summary::word_at(const PackedColumn& column, size_t row) const {
  return environment_.decode(column.layout,
                             load_code(rows_ + (row * column.stride) + column.offset, column.layout.wide()));
}

bool Summary::is_easier(size_t cutoff, Word left, Word right) const {
  if (cutoffs_[cutoff].passes_greater) std::swap(left, right);
  const ColumnLayout& column = columns_[cutoffs_[cutoff].position].layout;
  return is_numeric(column.kind) ? to_sortable(column.kind, left) < to_sortable(column.kind, right)
                                 : std::is_lt(environment_.order(left, right, column.type));
}

bool Summary::passes(size_t cutoff, Word value, Word limit) const {
  return value == limit ? cutoffs_[cutoff].passes_equal : is_easier(cutoff, value, limit);
}

Word Summary::easiest(size_t level, size_t begin) const {
  return level == 0 ? word_at(columns_[cutoffs_.front().position], begin)
                    : levels_[level - 1].values[begin / rows_at(level)];
}

/// Of the rows of a sorted block that pass the first cutoff.
Accumulator Summary::passing_total(size_t level, size_t begin, Word limit) const {
  if (level == 0) return passes(0, easiest(0, begin), limit) ? total(0, begin) : Accumulator();
  const Level& own = levels_[level - 1];
  const std::span values(&own.values[begin], rows_at(level));
  const auto passing = static_cast<size_t>(
      std::ranges::partition_point(values, [&](Word value) { return passes(0, value, limit); }) -
      values.begin());
  return passing > 0 ? own.totals[begin + passing - 1] : Accumulator();
}

bool Summary::has_passing(size_t level, size_t begin, const Word* limits) const {
  if (cutoffs_.size() == 1) return passes(0, easiest(level, begin), limits[0]);
  const Accumulator second = passing_total(level, begin, limits[0]);
  return second.count > 0 && passes(1, second.low, limits[1]);
}

Accumulator Summary::total(size_t level, size_t begin) const {
  if (level > 0) return levels_[level - 1].totals[begin / rows_at(level)];
  if (sink_.kind == FoldKind::Count) return {1};
  const Word value = word_at(folded_, begin);
  return {1, value, sink_.type == kFloatType ? 0 : from_number(to_number(value) < 0 ? -1 : 0)};
}

void Summary::add_totals(size_t count) {
  const size_t below = levels_.size();
  const size_t size = rows_at(below + 1);
  Buffer<Accumulator> totals(environment_.memory, count / size);
  for (size_t row = 0; row < count / size * size; row += rows_at(below))
    combine(totals[row / size], total(below, row), sink_, environment_);
  levels_.push_back({.totals = std::move(totals)});
}

void Summary::add_easiest(size_t count) {
  const size_t below = levels_.size();
  const size_t size = rows_at(below + 1);
  Buffer<Word> values(environment_.memory, count / size);
  for (size_t row = 0; row < count / size * size; row += rows_at(below)) {
    const Word value = easiest(below, row);
    if (row % size == 0 || is_easier(0, value, values[row / size])) values[row / size] = value;
  }
  levels_.push_back({std::move(values)});
}

/// One sort serves all levels: in its order, each row goes to the next free place of its block.
void Summary::add_sorted_levels(size_t count) {
  struct Entry {
    Word value;
    size_t row;
  };
  const Buffer<Entry> sorted(environment_.memory, count);
  for (size_t row = 0; row < count; ++row) sorted[row] = {easiest(0, row), row};
  std::sort(sorted.data(), sorted.data() + count, [&](const Entry& left, const Entry& right) {
    return left.value == right.value ? left.row < right.row : is_easier(0, left.value, right.value);
  });
  for (size_t size = rows_at(1); size <= count; size *= rows_at(1)) {
    environment_.cancellation.throw_if_requested();
    const Level& level =
        levels_.emplace_back(Level{{environment_.memory, count}, {environment_.memory, count}});
    std::vector<uint32_t> filled((count / size) + 1);
    for (const auto& [value, row] : std::span(sorted.data(), count)) {
      const size_t place = (row / size * size) + filled[row / size]++;
      level.values[place] = value;
      if (place % size != 0) level.totals[place] = level.totals[place - 1];
      combine(level.totals[place], total(0, row), sink_, environment_);
    }
  }
}

/// Of the largest block that starts at `begin` and lies within the run.
size_t Summary::highest_level(size_t begin, size_t end) const {
  return static_cast<size_t>(std::min<int>(std::countr_zero(begin), std::bit_width(end - begin) - 1)) /
         kLevelBits;
}

size_t Summary::seek(size_t begin, size_t end, const Word* limits) const {
  while (begin < end) {
    size_t level = highest_level(begin, end);
    for (; has_passing(level, begin, limits); --level) {
      if (level == 0) return begin;
    }
    begin += rows_at(level);
  }
  return end;
}

Accumulator Summary::fold(size_t begin, size_t end, const Word* limits) const {
  Accumulator result;
  for (size_t level = 0; begin < end; begin += rows_at(level)) {
    level = highest_level(begin, end);
    combine(result, cutoffs_.empty() ? total(level, begin) : passing_total(level, begin, *limits), sink_,
            environment_);
  }
  return result;
}

struct Summaries::Groups {
  struct Group {
    std::atomic<size_t> scanned = 0;
    std::atomic<bool> is_built = false;
    std::mutex building;
    std::optional<Summary> summary;
  };
  tbb::concurrent_unordered_map<const Cell*, Group> by_rows;
};

Summaries::Summaries(Environment& environment, const SummaryKey& key, std::vector<PackedColumn> columns)
    : environment_(environment),
      key_(key),
      columns_(std::move(columns)),
      groups_(std::make_unique<Groups>()) {}

Summaries::~Summaries() = default;

const Summary* Summaries::of(const Cell* rows, size_t count, size_t wanted) {
  Groups::Group& group = groups_->by_rows[rows];
  if (!group.is_built.load(std::memory_order_acquire)) {
    // A sum of floats must not depend on which thread came first.
    const bool rounds = (key_.fold == FoldKind::Sum || key_.fold == FoldKind::Mean) &&
                        columns_[key_.folded].layout.kind == Kind::Float;
    const size_t scans_per_build = is_sorted(key_) ? 32 : 4;
    if (!rounds && group.scanned.fetch_add(wanted) + wanted <= scans_per_build * count) return nullptr;
    const std::lock_guard lock(group.building);
    if (!group.summary) group.summary.emplace(environment_, key_, columns_, rows, count);
    group.is_built.store(true, std::memory_order_release);
  }
  return &group.summary.value();
}

}  // namespace gyre
