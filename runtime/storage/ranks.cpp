#include "runtime/storage/ranks.h"

#include "runtime/storage/spin_lock.h"

namespace gyre {
namespace {

/// Threads rarely meet in one, and growing one takes little further memory.
constexpr size_t kShards = 256;

size_t shard_of(uint64_t hash) { return hash % kShards; }
size_t home_in(const ProbedTable& table, uint64_t hash) { return ((hash >> 32U) * table.slots) >> 32U; }

}  // namespace

Ranks::Ranks(Environment& environment, RelationLayout layout)
    : revoked(Store::create(environment, set_layout(layout))),
      environment_(environment),
      layout_(std::move(layout)) {
  if (is_array()) {
    const size_t ids =
        layout_.keys.empty()
            ? 1
            : environment.dictionaries[layout_.columns[layout_.keys.front()].domain.value()]->capacity();
    by_id_ = Buffer<Cell>(environment.memory, ids);
    return;
  }
  for (const uint32_t column : layout_.keys) cells_ += layout_.columns[column].cells();
}

Ranks::Entry Ranks::entry_for(const Code* row, Code block_size) const {
  Entry entry(cells_, boost::container::default_init);
  entry[0] = layout_.block ? Cell{1} << (row[*layout_.block] % kBlockSize) : 1;
  Cell* key = &entry[kKeyCell];
  for (const uint32_t column : layout_.keys) {
    const ColumnLayout& own = layout_.columns[column];
    store_code(key, own.wide(), column == layout_.block ? row[column] / block_size : row[column]);
    key += own.cells();
  }
  return entry;
}

uint64_t Ranks::hash(const Cell* entry) const {
  uint64_t hash = 0;
  for (size_t cell = kKeyCell; cell < cells_; ++cell) hash = mix(hash, entry[cell], false);
  return hash;
}

Cell* Ranks::find(const Cell* entry) const {
  if (shards_.empty()) return nullptr;
  const uint64_t hashed = hash(entry);
  const ProbedTable& table = shards_[shard_of(hashed)].table;
  if (table.slots == 0) return nullptr;
  for (size_t slot = home_in(table, hashed); *table.at(slot) != 0; slot = table.after(slot)) {
    Cell* held = table.at(slot);
    if ((held[0] & entry[0]) == 0) continue;
    size_t cell = kKeyCell;
    while (cell < cells_ && held[cell] == entry[cell]) ++cell;
    if (cell == cells_) return held;
  }
  return nullptr;
}

Cell Ranks::of(const Code* row) const {
  if (is_array()) return id_of(row) < by_id_.size() ? by_id_[id_of(row)] - 1 : kUnranked;
  const Cell* held = find(entry_for(row).data());
  return held != nullptr ? held[kRankCell] : kUnranked;
}

void Ranks::place(const ProbedTable& table, const Cell* entry) const {
  size_t slot = home_in(table, hash(entry));
  while (*table.at(slot) != 0) slot = table.after(slot);
  for (size_t cell = 0; cell < cells_; ++cell) table.at(slot)[cell] = entry[cell];
}

void Ranks::add(Shard& shard, std::span<const Cell> entries) {
  constexpr size_t kAhead = 8;
  const SpinLock lock(shard.lock);
  const size_t used = shard.used + (entries.size() / cells_);
  if (8 * used > 7 * shard.table.slots) {
    const size_t slots = 2 + (used * 3 / 2);
    Buffer<Cell> memory(environment_.memory, slots * cells_);
    const ProbedTable larger{memory.data(), slots, cells_};
    for (size_t slot = 0; slot < shard.table.slots; ++slot) {
      if (*shard.table.at(slot) != 0) place(larger, shard.table.at(slot));
    }
    shard.memory = std::move(memory);
    shard.table = larger;
  }
  for (size_t first = 0; first < entries.size(); first += cells_) {
    if (const size_t later = first + (kAhead * cells_); later < entries.size())
      __builtin_prefetch(shard.table.at(home_in(shard.table, hash(&entries[later]))));
    place(shard.table, &entries[first]);
  }
  shard.used = used;
}

/// Many entries are first dealt to their shards, each of which then grows once, and is filled within the
/// cache.
void Ranks::assign(Store& rows, Cell rank) {
  if (is_array())
    return for_each_row(rows.rows(), [&](const CodeRow& row) { by_id_[id_of(row.data())] = rank + 1; });
  shards_.resize(kShards);
  const RowSource source = rows.entries();
  constexpr size_t kChunksAtOnce = 32;
  parallel_uneven(source.chunks, kChunksAtOnce, [&](size_t begin, size_t end) {
    std::vector<std::vector<Cell>> dealt(source.rows > kShards ? kShards : 0);
    RowSource part = source;
    part.chunks = end - begin;
    part.read = [&](size_t chunk, ChunkBuffer& buffer) { return source.read(begin + chunk, buffer); };
    for_each_row(part, [&](const CodeRow& codes) {
      Entry entry = entry_for(codes.data(), 1);
      if (layout_.block) entry[0] = static_cast<Cell>(codes.back());
      entry[kRankCell] = rank;
      const size_t shard = shard_of(hash(entry.data()));
      if (dealt.empty()) return add(shards_[shard], {entry.data(), cells_});
      for (const Cell cell : entry) dealt[shard].push_back(cell);
    });
    for (size_t shard = 0; shard < dealt.size(); ++shard) add(shards_[shard], dealt[shard]);
  });
}

Cell Ranks::revoke(Store& rows) {
  revoked->add_all(rows, layout_.all_columns());
  revoked->touch();
  Cell least = kUnranked;
  for_each_row(rows.rows(), [&](const CodeRow& row) {
    if (is_array()) {
      least = std::min(least, std::exchange(by_id_[id_of(row.data())], 0) - 1);
      return;
    }
    const Entry entry = entry_for(row.data());
    Cell* held = find(entry.data());
    if (held == nullptr) return;
    least = std::min(least, held[kRankCell]);
    held[0] &= ~entry[0];
    if (held[0] != 0) return;
    Shard& shard = shards_[shard_of(hash(entry.data()))];
    close_gap(shard.table, held, [&](const Cell* moved) { return home_in(shard.table, hash(moved)); });
    --shard.used;
  });
  return least;
}

}  // namespace gyre
