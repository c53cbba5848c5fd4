#include "runtime/storage/store.h"

#include <algorithm>
#include <bit>

#include "runtime/base/lists.h"
#include "runtime/storage/array_store.h"
#include "runtime/storage/flat_store.h"
#include "runtime/storage/table_store.h"

namespace gyre {
namespace {

Chunk filtered(const Chunk& chunk, std::span<const ColumnLayout> columns, ChunkBuffer& buffer,
               RowTest passes) {
  Chunk passed = buffer.prepare(columns, chunk.count);
  CodeRow codes;
  for (size_t row = 0; row < chunk.count; ++row) {
    chunk.read_row(row, codes);
    if (passes(codes)) passed.append_row(codes.data());
  }
  return passed;
}

}  // namespace

std::unique_ptr<Store> Store::create(Environment& environment, const RelationLayout& layout) {
  if (layout.storage == Storage::Array) return std::make_unique<ArrayStore>(environment, layout);
  if (layout.storage == Storage::Table) return std::make_unique<TableStore>(environment, layout);
  return std::make_unique<FlatStore>(environment, layout);
}

Store::Store(Environment& environment, RelationLayout layout)
    : environment_(environment), layout_(std::move(layout)) {
  static std::atomic<uint64_t> stores{0};
  stamp_ = ++stores * kHashMultiplier;
}

void Store::restamp() { ++stamp_; }

void Store::add_all(Store& source, const Columns& columns) {
  expect(source.row_count());
  for_each_chunk(project(source.rows(), columns), [&](const Chunk& chunk) {
    environment_.cancellation.throw_if_requested();
    add(chunk);
  });
}

void Store::touch() {
  if (!indexes_.empty()) before_dropping_indexes();
  indexes_.clear();
  row_count_.store(kUncounted, std::memory_order_relaxed);
  restamp();
}

void Store::clear() {
  if (row_count_.load(std::memory_order_relaxed) == 0 && indexes_.empty()) return;
  drop_rows();
  indexes_.clear();
  row_count_.store(0, std::memory_order_relaxed);
  restamp();
}

void Store::absorb(Store& added, bool overwrite) {
  if (added.row_count_.load(std::memory_order_relaxed) == 0) return;
  const size_t before = row_count();
  const size_t gained = merge_from(added, overwrite);
  row_count_.store(before + gained, std::memory_order_relaxed);
  restamp();
  if (layout_.storage != Storage::Flat) {
    added.touch();
    if (layout_.values.empty()) added.row_count_.store(gained, std::memory_order_relaxed);
  }
  if (!indexes_.empty()) update_indexes(added, layout_.merge != Merge::Same);
}

void Store::insert(Store& rows) {
  if (rows.row_count() == 0) return;
  if (layout_.storage == Storage::Flat) return absorb(rows, false);
  const size_t before = row_count();
  for_each_chunk(rows.rows(), [&](const Chunk& chunk) { add(chunk); });
  row_count_.store(before + rows.row_count(), std::memory_order_relaxed);
  restamp();
  update_indexes(rows, false);
}

void Store::erase(Store& rows) {
  if (rows.row_count() == 0 || size() == 0) return;
  has_erased_ = true;
  std::erase_if(indexes_, [&](const KeptIndex& kept) {
    const auto is_indexed = [&](uint32_t column) { return contains(kept.index->key().columns, column); };
    return !std::ranges::all_of(layout_.keys, is_indexed) || kept.index->has_appended();
  });
  for (const KeptIndex& kept : indexes_)
    kept.index->erase(kept.index->key().masked ? rows.entries() : rows.rows());
  row_count_.store(erase_rows(rows), std::memory_order_relaxed);
  restamp();
  if (std::ranges::any_of(indexes_, [](const KeptIndex& kept) { return kept.index->is_hollow(); })) touch();
}

int Store::merit(const CodeRow& row) const {
  CodeRow held(row.size(), boost::container::default_init);
  for (size_t column = 0; column < row.size(); ++column) held[column] = row[column];
  if (!find(held.data())) return 1;
  for (const uint32_t column : layout_.values) {
    if (held[column] == row[column]) continue;
    const bool is_better =
        layout_.merge != Merge::Same &&
        environment_.better(layout_.merge, layout_.columns[column], row[column], held[column]);
    return is_better ? 1 : -1;
  }
  return 0;
}

RowSource Store::rows_not_in(Store& other) {
  other.size();
  RowSource source = distinct_rows();
  source.read = [this, &other, read = std::move(source.read)](size_t index, ChunkBuffer& buffer) {
    ChunkBuffer all;
    return filtered(read(index, all), layout_.columns, buffer,
                    [&](CodeRow& row) { return !other.holds(row); });
  };
  return source;
}

void Store::add_if(const RowSource& rows, RowTest passes) {
  if (rows.chunks == 0) return;
  for_each_chunk(rows, [&](const Chunk& chunk) {
    environment_.cancellation.throw_if_requested();
    if (chunk.count == 0) return;
    ChunkBuffer buffer;
    add(filtered(chunk, layout_.columns, buffer, passes));
  });
  touch();
}

/// A plan that was given up leaves its indexes behind. One is dropped when keeping it has cost as much as
/// building it again would.
void Store::update_indexes(Store& added, bool replaces_values) {
  constexpr size_t kCostOfInsert = 64;
  constexpr size_t kCostOfInsertedRow = 3;
  constexpr size_t kCostOfBuild = 1024;
  const size_t rows = added.row_count();
  std::erase_if(indexes_, [&](const KeptIndex& kept) {
    const auto indexed = [&](uint32_t column) { return contains(kept.index->key().columns, column); };
    if (replaces_values && std::ranges::any_of(layout_.values, indexed)) return true;
    return layout_.storage != Storage::Flat &&
           (kept.index->outgrew_hashing() || kept.index->size() > 2 * row_count() ||
            kept.upkeep > row_count() + kCostOfBuild);
  });
  if (rows == 0) return;
  parallel_uneven(indexes_.size(), rows < kCostOfBuild ? indexes_.size() : 1, [&](size_t begin, size_t end) {
    for (KeptIndex& kept : std::span(indexes_).subspan(begin, end - begin)) {
      kept.index->insert(kept.index->key().masked ? added.entries() : added.rows());
      kept.upkeep += kCostOfInsert + (kCostOfInsertedRow * rows);
    }
  });
}

size_t Store::row_count() {
  size_t count = row_count_.load(std::memory_order_acquire);
  if (count != kUncounted) return count;
  const std::lock_guard lock(mutex_);
  count = row_count_.load(std::memory_order_acquire);
  if (count == kUncounted) count = count_rows();
  row_count_.store(count, std::memory_order_release);
  return count;
}

RowSource Store::rows_of(const Index& full) const {
  Columns positions(layout_.arity());
  for (uint32_t position = 0; position < positions.size(); ++position)
    positions[full.key().columns[position]] = position;
  return project(full.rows(), std::move(positions));
}

RowSource Store::sorted_rows() {
  const Columns all = layout_.all_columns();
  // Grouping by values that are not ids would build a hash table that nobody probes.
  const bool grouped = !all.empty() && (layout_.columns.front().domain || has_index({all}));
  const Index& natural = index({all, grouped ? 1U : 0U});
  return natural.sorted() ? natural.rows() : index({all, 0}).rows();
}

Store::KeptIndex* Store::find_index(const IndexKey& key, RowOrder order) {
  const auto found = std::ranges::find_if(
      indexes_, [&](const KeptIndex& kept) { return kept.index->key() == key && kept.index->serves(order); });
  return found == indexes_.end() ? nullptr : &*found;
}

bool Store::has_index(const IndexKey& key) {
  const std::lock_guard lock(mutex_);
  return find_index(key) != nullptr;
}

const Index& Store::index(const IndexKey& key, RowOrder order) {
  if (order.by_value && environment_.ordered(layout_.columns[key.columns[*order.by_value]]))
    order.by_value.reset();
  // The index of a Flat store may be all that holds its rows.
  order.is_any &= layout_.storage != Storage::Flat;
  const std::lock_guard lock(mutex_);
  if (KeptIndex* kept = find_index(key, order)) {
    if (!order.is_any) kept->index->stay_sorted();
    kept->upkeep = 0;
    return *kept->index;
  }
  const bool is_full = key.columns.size() == layout_.arity() && !order.by_value;
  std::optional<size_t> groups;
  if (key.grouped == 1 && layout_.columns[key.columns.front()].domain && row_count() > kChunkRows)
    groups = static_cast<size_t>(spread({key.columns.data(), 1}).groups);
  const RowSource source = key.masked ? entries() : is_full ? rows_for_full_index() : rows();
  isolated([&] {
    auto built = std::make_unique<Index>(environment_, layout_, key, source, groups);
    if (order.by_value) built->sort_by_value(*order.by_value);
    if (!order.is_any || has_erased_) built->stay_sorted();
    indexes_.push_back({std::move(built)});
  });
  if (is_full) on_full_index(*indexes_.back().index);
  return *indexes_.back().index;
}

void Store::drop_join_indexes() {
  const std::lock_guard lock(mutex_);
  std::erase_if(indexes_, [&](const KeptIndex& kept) {
    const IndexKey& key = kept.index->key();
    return !holds_rows_in(*kept.index) && (key.masked || key.columns != layout_.all_columns());
  });
}

std::vector<IndexKey> Store::index_keys() {
  const std::lock_guard lock(mutex_);
  return mapped(indexes_, [](const KeptIndex& kept) { return kept.index->key(); });
}

Spread Store::spread(std::span<const uint32_t> columns) {
  const size_t count = row_count();
  const auto all = static_cast<double>(count);
  if (count <= 1 || std::ranges::includes(columns, layout_.keys)) return {all, 1};
  uint64_t hash = 0;
  for (const uint32_t column : columns) hash = mix(hash + 1, column, false);
  const std::lock_guard lock(mutex_);
  Measurement<Spread>& known = spreads_[hash];
  if (known.is_stale(count)) {
    known = {sample_spread(rows(), columns), count};
    const std::optional<DomainId> domain =
        columns.size() == 1 ? layout_.columns[columns.front()].domain : std::nullopt;
    if (domain)
      known.value.groups =
          std::min(known.value.groups, static_cast<double>(environment_.dictionaries[*domain]->size()));
  }
  for (const KeptIndex& kept : indexes_) {
    const IndexKey& key = kept.index->key();
    if (std::ranges::is_permutation(std::span(key.columns).first(key.grouped), columns))
      known.value.groups = static_cast<double>(kept.index->key_count());
  }
  const double groups = std::min(known.value.groups, all);
  return {groups, std::max(known.value.crowding, all / groups)};
}

double Store::share_of(uint32_t column, Word value) {
  const size_t count = row_count();
  const std::lock_guard lock(mutex_);
  Measurement<double>& known = shares_[{column, value}];
  if (known.value > 0 && !known.is_stale(count)) return known.value;
  const Code code = environment_.encode(layout_.columns[column], value);
  const SampleSum found = sample_sum(rows(), column, [&](Code held) { return held == code ? 1 : 0; });
  // A value that the sample missed is taken to be an average one, or else as rare as missing it suggests.
  known = {
      found.sum > 0 ? found.sum / found.rows : 1 / std::max({spread({&column, 1}).groups, found.rows, 1.0}),
      count};
  return known.value;
}

double Store::rows_per_mask() {
  const size_t count = row_count();
  if (count <= 1 || !layout_.block) return 1;
  const std::lock_guard lock(mutex_);
  if (rows_per_mask_.is_stale(count)) {
    const SampleSum bits =
        sample_sum(entries(), layout_.arity(), [](Code mask) { return std::popcount(mask); });
    rows_per_mask_ = {bits.rows > 0 ? bits.sum / bits.rows : 1, count};
  }
  return rows_per_mask_.value;
}

}  // namespace gyre
