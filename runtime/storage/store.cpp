#include "runtime/storage/store.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/base/lists.h"
#include "runtime/storage/array_store.h"
#include "runtime/storage/flat_store.h"
#include "runtime/storage/table_store.h"

namespace gyre {
namespace {

constexpr size_t kSampleRows = size_t{1} << 15U;

void for_each_sampled_chunk(const RowSource& source, FunctionRef<void(const Chunk&)> visit) {
  const size_t stride = (source.rows / kSampleRows) + 1;
  ChunkBuffer buffer;
  for (size_t index = 0; index < source.chunks; index += stride) visit(source.read(index, buffer));
}

}  // namespace

std::unique_ptr<Store> Store::create(Environment& environment, const RelationLayout& layout) {
  if (layout.storage == Storage::Array) return std::make_unique<ArrayStore>(environment, layout);
  if (layout.storage == Storage::Table) return std::make_unique<TableStore>(environment, layout);
  return std::make_unique<FlatStore>(environment, layout);
}

Store::Store(Environment& environment, RelationLayout layout)
    : environment_(environment), layout_(std::move(layout)), distinct_(layout_.arity()) {
  static std::atomic<uint64_t> stores{0};
  stamp_ = ++stores * kHashMultiplier;
}

void Store::restamp() { ++stamp_; }

void Store::add_all(Store& source, const Columns& columns) {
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
  row_count_.store(before + merge_from(added, overwrite), std::memory_order_relaxed);
  restamp();
  if (layout_.storage != Storage::Flat) added.touch();
  std::erase_if(indexes_, [&](const std::unique_ptr<Index>& index) {
    const auto indexed = [&](uint32_t column) { return contains(index->key().columns, column); };
    const bool holds_old_values =
        layout_.merge != Merge::Same && std::ranges::any_of(layout_.values, indexed);
    return holds_old_values || (layout_.storage != Storage::Flat && index->outgrew_hashing());
  });
  for (const std::unique_ptr<Index>& index : indexes_) index->insert(added.rows());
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
  const bool grouped = !all.empty() && (layout_.columns.front().domain || has_index({all, true}));
  const Index& natural = index({all, grouped});
  return natural.sorted() ? natural.rows() : index({all, false}).rows();
}

const Index* Store::find_index(const IndexKey& key) {
  const auto found = std::ranges::find_if(indexes_, [&](const auto& index) { return index->key() == key; });
  return found == indexes_.end() ? nullptr : found->get();
}

bool Store::has_index(const IndexKey& key) {
  const std::lock_guard lock(mutex_);
  return find_index(key) != nullptr;
}

const Index& Store::index(const IndexKey& key) {
  const std::lock_guard lock(mutex_);
  if (const Index* built = find_index(key)) return *built;
  const bool is_full = key.columns.size() == layout_.arity();
  const RowSource source = is_full ? rows_for_full_index() : rows();
  isolated([&] { indexes_.push_back(std::make_unique<Index>(environment_, layout_, key, source)); });
  if (is_full) on_full_index(*indexes_.back());
  return *indexes_.back();
}

std::vector<IndexKey> Store::index_keys() {
  const std::lock_guard lock(mutex_);
  return mapped(indexes_, &Index::key);
}

double Store::distinct_values(uint32_t column) {
  const size_t rows = row_count();
  if (rows <= 1 || layout_.keys == Columns{column}) return static_cast<double>(rows);
  const std::lock_guard lock(mutex_);
  for (const std::unique_ptr<Index>& index : indexes_) {
    if (index->key().grouped && index->key().columns.front() == column)
      return static_cast<double>(index->key_count());
  }
  Measurement& known = distinct_[column];
  if (known.is_stale(rows)) known = {measure_distinct(column), rows};
  return std::min(known.value, static_cast<double>(rows));
}

double Store::share_of(uint32_t column, Word value) {
  const size_t count = row_count();
  const std::lock_guard lock(mutex_);
  Measurement& known = shares_[{column, value}];
  if (known.value > 0 && !known.is_stale(count)) return known.value;
  const Code code = environment_.encode(layout_.columns[column], value);
  double sampled = 0;
  double found = 0;
  for_each_sampled_chunk(rows(), [&](const Chunk& chunk) {
    for (size_t row = 0; row < chunk.count; ++row) found += chunk.columns[column][row] == code ? 1 : 0;
    sampled += static_cast<double>(chunk.count);
  });
  // A value that the sample missed is taken to be an average one, or else as rare as missing it suggests.
  known = {found > 0 ? found / sampled : 1 / std::max({distinct_values(column), sampled, 1.0}), count};
  return known.value;
}

/// Linear counting over a sample of the chunks. The more the sample's values come back, the less the rest
/// adds; a value that only fills a run, as in a sorted column, does not come back.
double Store::measure_distinct(uint32_t column) {
  const RowSource source = rows();
  std::vector<bool> seen(std::bit_ceil(4 * std::min(source.rows, kSampleRows)));
  double sampled = 0;
  double runs = 0;
  double set = 0;
  for_each_sampled_chunk(source, [&](const Chunk& chunk) {
    for (size_t row = 0; row < chunk.count; ++row) {
      const Column& codes = chunk.columns[column];
      if (row > 0 && codes[row] == codes[row - 1]) continue;
      ++runs;
      auto bit = seen[mix(0, codes[row], true) & (seen.size() - 1)];
      set += bit ? 0 : 1;
      bit = true;
    }
    sampled += static_cast<double>(chunk.count);
  });
  if (sampled == 0) return 1;
  const auto bits = static_cast<double>(seen.size());
  const double found = std::min(-bits * std::log1p(-std::min(set, bits - 1) / bits), sampled);
  const double unseen = std::max(static_cast<double>(source.rows) / sampled, 1.0) - 1;
  const double values = found * (1 + (unseen * std::sqrt(std::min(found / runs, 1.0))));
  const std::optional<DomainId> domain = layout_.columns[column].domain;
  return domain ? std::min(values, static_cast<double>(environment_.dictionaries[*domain]->size())) : values;
}

}  // namespace gyre
