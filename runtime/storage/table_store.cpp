// Adds, finds and erases the rows of a Table. table_listing.cpp lists them.
#include "runtime/storage/table_store.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/storage/bucket_prefetch.h"
#include "runtime/storage/probed_table.h"
#include "runtime/storage/spin_lock.h"

namespace gyre {
namespace {

size_t capacity_of(const Environment& environment, const ColumnLayout& column) {
  return environment.dictionaries[column.domain.value()]->capacity();
}

size_t bucket_count(const Environment& environment, const RelationLayout& layout) {
  if (!layout.bucket) return size_t{1} << (64 - kShardShift);
  return layout.owns_buckets(*layout.bucket) ? capacity_of(environment, layout.columns[*layout.bucket])
                                             : kSharedBuckets;
}

/// Adds two values of Merge::Sum. Floats go by Neumaier's summation, and the first half is what rounding
/// took.
std::array<Word, 2> wide_sum(Kind kind, const std::array<Word, 4>& halves) {
  if (kind == Kind::Float) {
    double sum = 0;
    double lost = 0;
    for (const Word half : halves) {
      const double before = std::exchange(sum, sum + to_float(half));
      lost += std::abs(before) >= std::abs(to_float(half)) ? (before - sum) + to_float(half)
                                                           : (to_float(half) - sum) + before;
    }
    return {from_float(std::isfinite(sum) ? lost : 0), from_float(sum)};
  }
  __extension__ using Wide = __int128;
  const Wide total = ((Wide{to_number(halves[0])} + to_number(halves[2])) * kUpperWeight) +
                     to_number(halves[1]) + to_number(halves[3]);
  if (kind == Kind::Unsigned || total == static_cast<int64_t>(total)) return {0, static_cast<Word>(total)};
  return {static_cast<Word>(total / kUpperWeight), static_cast<Word>(total % kUpperWeight)};
}

}  // namespace

TableStore::TableStore(Environment& environment, const RelationLayout& layout)
    : Store(environment, layout),
      format_(layout),
      pool_(environment.memory, format_.cells),
      buckets_(environment.memory, bucket_count(environment, layout)),
      view_(buckets_.view(this)) {
  for (const uint32_t column : format_.stored_keys) wide_keys_.push_back(layout.columns[column].wide());
  if (layout.bucket && layout.block && format_.stored_keys.size() == 1 &&
      layout.columns[*layout.block].domain) {
    blocks_ = (capacity_of(environment, layout.columns[*layout.block]) + kBlockSize - 1) / kBlockSize;
  }
}

TableStore::~TableStore() {
  used_stamp_ = 0;
  for (const Cell bucket : used_buckets()) forget(buckets_[bucket]);
}

inline uint64_t TableStore::hash(const Cell* entry) const {
  if (format_.key_cells == 1) return mix(0, entry[1], false);
  uint64_t hash = 0;
  const Cell* key = entry + 1;
  for (const bool wide : wide_keys_) {
    hash = mix(hash, load_code(key, wide), wide);
    key += wide ? 2 : 1;
  }
  return hash;
}

inline Cell* TableStore::find_empty(const Bucket& bucket, const Cell* entry) const {
  if (bucket.direct()) return entry_at(bucket, entry[1]);
  const size_t mask = slots_of(bucket) - 1;
  for (uint64_t slot = hash(entry);; ++slot) {
    if (Cell* held = entry_at(bucket, slot & mask); held[0] == 0) return held;
  }
}

Cell* TableStore::find(const Bucket& bucket, const Cell* entry) const {
  if (bucket.direct()) return entry_at(bucket, entry[1]);
  const size_t mask = slots_of(bucket) - 1;
  const size_t key_cells = format_.key_cells;
  for (uint64_t slot = hash(entry);; ++slot) {
    Cell* held = entry_at(bucket, slot & mask);
    if (held[0] == 0) return held;
    size_t cell = 1;
    while (cell <= key_cells && held[cell] == entry[cell]) ++cell;
    if (cell > key_cells) return held;
  }
}

void TableStore::release(Bucket& bucket) {
  if (bucket.entries() == nullptr) return;
  pool_.release(bucket.entries(), bucket.bits());
  bucket.point_to(nullptr, 0);
}

void TableStore::forget(Bucket& bucket) {
  if (!BucketPool::pooled(bucket.bits())) release(bucket);
  bucket.point_to(nullptr, 0);
}

void TableStore::rebuild(Bucket& bucket, unsigned bits) {
  if (bits >= 32) throw Error("error: more than 2 billion rows of a relation share one value of a column");
  const size_t slots = size_t{1} << bits;
  Bucket rebuilt;
  rebuilt.point_to(pool_.allocate(bits), slots >= blocks_ ? bits | Bucket::kDirect : bits);
  size_t room = rebuilt.direct() ? kNoId : most_entries(slots);
  for (size_t slot = 0, end = slots_of(bucket); slot < end; ++slot) {
    const Cell* entry = entry_at(bucket, slot);
    if (entry[0] == 0) continue;
    Cell* moved = find_empty(rebuilt, entry);
    for (size_t cell = 0; cell < format_.cells; ++cell) moved[cell] = entry[cell];
    --room;
  }
  rebuilt.room() = static_cast<Cell>(room);
  release(bucket);
  bucket.point_to(rebuilt.entries(), rebuilt.shape);
}

unsigned TableStore::bits_for(size_t entries) const {
  unsigned bits = 1;
  while (most_entries(size_t{1} << bits) < entries) ++bits;
  // A bitmap of twice the size is worth it: it never collides or grows again.
  return (size_t{2} << bits) >= blocks_ ? static_cast<unsigned>(std::bit_width(blocks_ - 1)) : bits;
}

void TableStore::grow(Bucket& bucket) {
  rebuild(bucket,
          bits_for(bucket.entries() == nullptr ? usual_entries_ : most_entries(slots_of(bucket)) + 1));
}

void TableStore::grow(size_t number) {
  grow(buckets_[number]);
  buckets_.mark(number, true);
}

void TableStore::reserve(Bucket& bucket, const Bucket& added) {
  const bool is_new = bucket.entries() == nullptr;
  const size_t room = is_new ? 0 : bucket.room();
  if (bucket.direct() || entries_at_most(added) <= room) return;
  size_t absent = 0;
  for (size_t slot = 0, end = slots_of(added); slot < end; ++slot) {
    const Cell* entry = entry_at(added, slot);
    absent += entry[0] != 0 && (is_new || *find(bucket, entry) == 0) ? 1 : 0;
  }
  if (absent <= room) return;
  rebuild(bucket, bits_for(most_entries(slots_of(bucket)) - room + absent));
}

bool TableStore::beats(const Cell* offered, const Cell* held, bool overwrite) const {
  for (const uint32_t column : layout_.values) {
    const ColumnLayout& value = layout_.columns[column];
    const Code ours = load_code(held + format_.offsets[column], value.wide());
    const Code theirs = load_code(offered + format_.offsets[column], value.wide());
    if (ours != theirs) return overwrite || environment_.better(layout_.merge, value, theirs, ours);
  }
  return false;
}

void TableStore::add_held_sum(Cell* entry, const Cell* held) const {
  const Kind kind = layout_.columns[layout_.values.front()].kind;
  const std::array offsets{format_.offsets[layout_.values.front()], format_.offsets[layout_.values.back()]};
  const auto word = [&](const Cell* cells, size_t half) {
    return cells[0] == 0 ? 0 : from_sortable(kind, load_code(cells + offsets[half], true));
  };
  const std::array<Word, 2> sum =
      wide_sum(kind, {word(entry, 0), word(entry, 1), word(held, 0), word(held, 1)});
  for (const size_t half : {0, 1}) store_code(entry + offsets[half], true, to_sortable(kind, sum[half]));
}

Cell TableStore::merge_entry(Bucket& bucket, Cell* entry, bool overwrite, size_t& gained) {
  Cell* held = find(bucket, entry);
  if (held[0] != 0 && layout_.values.empty()) {
    const Cell added = entry[0] & ~held[0];
    held[0] |= added;
    gained += static_cast<size_t>(std::popcount(added));
    return added;
  }
  if (held[0] != 0 && layout_.merge == Merge::Union) {
    const size_t offset = format_.offsets[layout_.values.front()];
    const Code bits = load_code(held + offset, true);
    const Code added = load_code(entry + offset, true) & ~bits;
    store_code(held + offset, true, bits | added);
    store_code(entry + offset, true, added);
    return added != 0 ? 1 : 0;
  }
  if (layout_.merge == Merge::Sum) {
    add_held_sum(entry, held);
  } else if (held[0] != 0 && !beats(entry, held, overwrite)) {
    return 0;
  }
  if (held[0] == 0) {
    if (bucket.room() == 0) {
      grow(bucket);
      held = find(bucket, entry);
    }
    --bucket.room();
    gained += static_cast<size_t>(std::popcount(entry[0]));
  }
  for (size_t cell = 0; cell < format_.cells; ++cell) held[cell] = entry[cell];
  return entry[0];
}

template <class CodeOf>
size_t TableStore::to_entry(const CodeOf& code_of, Entry& entry) const {
  entry.resize(format_.cells);
  entry[0] = 1;
  for (uint32_t column = 0; column < layout_.arity(); ++column) {
    if (layout_.owns_buckets(column)) continue;
    Code code = code_of(column);
    if (column == layout_.block) {
      entry[0] = Cell{1} << (code % kBlockSize);
      code /= kBlockSize;
    }
    store_code(&entry[format_.offsets[column]], layout_.columns[column].wide(), code);
  }
  if (!layout_.bucket) return hash(entry.data()) >> kShardShift;
  const Code code = code_of(*layout_.bucket);
  return layout_.owns_buckets(*layout_.bucket) ? code : code % kSharedBuckets;
}

void TableStore::add(const Chunk& chunk) {
  Entry entry;
  size_t gained = 0;
  for (size_t row = 0; row < chunk.count; ++row) {
    const size_t number = to_entry([&](uint32_t column) { return chunk.columns[column][row]; }, entry);
    Bucket& bucket = open(number);
    const SpinLock lock(bucket.lock);
    if (bucket.entries() == nullptr) grow(number);
    merge_entry(bucket, entry.data(), false, gained);
  }
}

size_t TableStore::count_held(const Chunk& chunk) {
  Entry entry;
  size_t count = 0;
  for (size_t row = 0; row < chunk.count; ++row) {
    const Bucket& bucket =
        buckets_[to_entry([&](uint32_t column) { return chunk.columns[column][row]; }, entry)];
    if (bucket.entries() == nullptr) continue;
    const Cell* held = find(bucket, entry.data());
    count += (held[0] & entry[0]) != 0 && !beats(entry.data(), held, true) ? 1 : 0;
  }
  return count;
}

Cell* TableStore::entry_of(const Code* row, size_t& bucket, Cell& bit) const {
  Entry entry;
  bucket = to_entry([&](uint32_t column) { return row[column]; }, entry);
  bit = entry[0];
  return buckets_[bucket].entries() != nullptr ? find(buckets_[bucket], entry.data()) : nullptr;
}

bool TableStore::find(Code* row) const {
  size_t bucket = 0;
  Cell bit = 0;
  const Cell* held = entry_of(row, bucket, bit);
  if (held == nullptr || (held[0] & bit) == 0) return false;
  for (const uint32_t column : layout_.values)
    row[column] = load_code(held + format_.offsets[column], layout_.columns[column].wide());
  return true;
}

void TableStore::erase_entry(size_t number, Cell* entry) {
  Bucket& bucket = buckets_[number];
  const size_t slots = slots_of(bucket);
  if (!bucket.direct())
    close_gap({bucket.entries(), slots, format_.cells}, entry,
              [&](const Cell* held) { return hash(held) & (slots - 1); });
  if (++bucket.room() != (bucket.direct() ? kNoId : most_entries(slots))) return;
  release(bucket);
  buckets_.mark(number, false);
}

size_t TableStore::erase_rows(Store& rows) {
  size_t remaining = row_count();
  for_each_row(rows.rows(), [&](const CodeRow& row) {
    size_t bucket = 0;
    Cell bit = 0;
    Cell* held = entry_of(row.data(), bucket, bit);
    if (held == nullptr || (held[0] & bit) == 0 || (!layout_.values.empty() && !holds(row))) return;
    --remaining;
    held[0] &= ~bit;
    if (held[0] == 0) erase_entry(bucket, held);
  });
  return remaining;
}

const std::vector<Cell>& TableStore::used_buckets() {
  const std::lock_guard lock(mutex_);
  if (used_stamp_ == stamp()) return used_list_;
  buckets_.list_used(used_list_);
  used_stamp_ = stamp();
  return used_list_;
}

size_t TableStore::count_slots(const Bucket& bucket, size_t first, size_t end) const {
  size_t count = 0;
  end = std::min(end, slots_of(bucket));
  for (size_t slot = first; slot < end; ++slot)
    count += static_cast<size_t>(std::popcount(*entry_at(bucket, slot)));
  return count;
}

size_t TableStore::count_rows() {
  const std::vector<Cell>& used = used_buckets();
  std::atomic<size_t> total = 0;
  isolated([&] {
    parallel_ranges(used.size(), kChunkRows, [&](size_t begin, size_t end) {
      size_t count = 0;
      for (size_t position = begin; position < end; ++position)
        count += count_slots(buckets_[used[position]], 0, ~size_t{0});
      total += count;
    });
  });
  return total;
}

/// The median of a few buckets, or less. The next superstep's are likely to be as full.
void TableStore::note_usual_entries() {
  const std::vector<Cell>& used = used_buckets();
  std::array<size_t, 5> sample{};
  if (used.empty()) return;
  for (size_t place = 0; place < sample.size(); ++place) {
    const Bucket& bucket = buckets_[used[place * used.size() / sample.size()]];
    sample[place] = bucket.direct() ? 1 : entries_at_most(bucket);
  }
  std::ranges::sort(sample);
  usual_entries_ = std::clamp<size_t>(sample[sample.size() / 2], 1, kMostUsualEntries);
}

void TableStore::drop_rows() {
  note_usual_entries();
  const std::vector<Cell>& used = used_buckets();
  parallel_ranges(used.size(), kChunkRows, [&](size_t begin, size_t end) {
    for (size_t position = begin; position < end; ++position) forget(buckets_[used[position]]);
  });
  pool_.clear();
  buckets_.clear();
}

size_t TableStore::copy_bucket(size_t number, const Bucket& added) {
  Bucket& bucket = buckets_[number];
  bucket.point_to(pool_.allocate(added.bits()), added.shape);
  std::copy_n(added.entries(), slots_of(added) * format_.cells, bucket.entries());
  bucket.room() = added.room();
  buckets_.mark(number, true);
  return count_slots(bucket, 0, ~size_t{0});
}

size_t TableStore::merge_bucket(size_t number, TableStore& source, bool overwrite) {
  Bucket& bucket = open(number);
  Bucket& added = source.buckets_[number];
  if (bucket.entries() == nullptr && layout_.values.empty() && !added.direct() &&
      added.bits() == bits_for(entries_at_most(added)))
    return copy_bucket(number, added);
  size_t gained = 0;
  size_t kept = 0;
  bool dropped = false;
  reserve(bucket, added);
  buckets_.mark(number, bucket.entries() != nullptr);
  for (size_t slot = 0, end = slots_of(added); slot < end; ++slot) {
    Cell* entry = entry_at(added, slot);
    if (entry[0] == 0) continue;
    entry[0] = merge_entry(bucket, entry, overwrite, gained);
    dropped |= entry[0] == 0;
    kept += entry[0] != 0 ? 1 : 0;
  }
  if (kept == 0) {
    source.buckets_.mark(number, false);
    source.release(added);
  } else if (dropped) {
    // An emptied entry would end the probes that pass through it.
    source.rebuild(added, added.bits());
  }
  return gained;
}

size_t TableStore::merge_from(Store& added, bool overwrite) {
  auto& other = static_cast<TableStore&>(added);
  const std::vector<Cell>& used = other.used_buckets();
  size_t slots = 0;
  for (size_t position = 0; position < used.size() && slots <= kChunkRows; ++position) {
    slots += slots_of(other.buckets_[used[position]]);
  }
  std::atomic<size_t> gained = 0;
  parallel_ranges(used.size(), slots <= kChunkRows ? used.size() : 4, [&](size_t begin, size_t end) {
    size_t count = 0;
    for (size_t position = begin; position < end; ++position) {
      environment_.cancellation.throw_if_requested();
      const Cell bucket = used[position];
      const Cell later = used[std::min(position + 2, end - 1)];
      prefetch_entries(buckets_[later], format_);
      prefetch_entries(other.buckets_[later], format_);
      count += merge_bucket(bucket, other, overwrite);
    }
    gained += count;
  });
  return gained;
}

}  // namespace gyre
