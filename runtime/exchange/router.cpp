#include "runtime/exchange/router.h"

#include "runtime/storage/sort.h"

namespace gyre {

uint64_t placement_hash(Word value, TypeId type, const TypeTable& types, const ValueHasher& hash) {
  return placement_hash(is_numeric(types[type].kind) ? value : hash(value, type));
}

uint64_t Router::hash_of(Word value, TypeId type) const {
  return placement_hash(value, type, environment_.types, hasher_);
}

Router::Home Router::home_of(Word value, TypeId type) const {
  const uint64_t hash = hash_of(value, type);
  const bool is_frequent = std::ranges::binary_search(frequent_, hash);
  return static_cast<Home>(partition_of(hash) | (is_frequent ? kFrequent : 0U));
}

void Router::prepare(const ScheduledRelation& target) {
  if (target.placement.kind == Placement::Kind::Replicated) return;
  const ColumnLayout& column = target.layout.columns[target.placement.column];
  if (!column.domain || homes_by_id_.contains(*column.domain)) return;
  const Dictionary& dictionary = *environment_.dictionaries[*column.domain];
  std::vector<Home>& homes = homes_by_id_[*column.domain];
  homes.resize(dictionary.size());
  parallel_ranges(homes.size(), kChunkRows, [&](size_t begin, size_t end) {
    for (size_t id = begin; id < end; ++id) homes[id] = home_of(dictionary.value(id), column.type);
  });
}

uint32_t Router::owner_by_key(const Chunk& chunk, size_t row, const RelationLayout& layout) const {
  uint64_t hash = 0;
  for (const uint32_t key : layout.keys) {
    const ColumnLayout& column = layout.columns[key];
    const Word value = environment_.decode(column, chunk.columns[key][row]);
    hash = mix(hash, hash_of(value, column.type), true);
  }
  return partition_of(hash);
}

void Router::find_owners(const Chunk& chunk, const ScheduledRelation& target,
                         std::vector<uint32_t>& owners) const {
  const ColumnLayout& column = target.layout.columns[target.placement.column];
  const Column codes = chunk.columns[target.placement.column];
  const size_t count = chunk.count;
  owners.resize(count);
  if (column.domain) {
    const Home* by_id = homes_by_id_.at(*column.domain).data();
    for (size_t row = 0; row < count; ++row) owners[row] = by_id[codes.cells[row]];
  } else {
    for (size_t row = 0; row < count; ++row)
      owners[row] = home_of(from_sortable(column.kind, codes[row]), column.type);
  }
  if (frequent_.empty()) return;
  const Placement::Kind kind = target.placement.kind;
  for (size_t row = 0; row < count; ++row) {
    if (owners[row] < kFrequent) continue;
    if (kind == Placement::Kind::Hashed) {
      owners[row] -= kFrequent;
    } else {
      owners[row] = kind == Placement::Kind::Shared ? partitions_ : owner_by_key(chunk, row, target.layout);
    }
  }
}

void Router::route(const Chunk& chunk, const ScheduledRelation& target, Delivery deliver) const {
  const auto deliver_to_all = [&](const Chunk& rows) {
    for (uint32_t partition = 0; partition < partitions_; ++partition) deliver(partition, rows);
  };
  if (target.placement.kind == Placement::Kind::Replicated) return deliver_to_all(chunk);
  std::vector<uint32_t> positions;
  find_owners(chunk, target, positions);
  std::vector<uint32_t> ends(partitions_ + 1);
  for (const uint32_t owner : positions) ++ends[owner];
  counts_to_starts(ends);
  for (uint32_t& position : positions) position = ends[position]++;
  ChunkBuffer buffer;
  const Chunk grouped = buffer.prepare(target.layout.columns, chunk.count);
  for (size_t column = 0; column < chunk.columns.size(); ++column) {
    const Column from = chunk.columns[column];
    Cell* to = grouped.columns[column].cells;
    with_width(from.wide ? 2 : 1, [&, count = chunk.count](auto width) {
      for (size_t row = 0; row < count; ++row)
        move_row(from.cells + (row * width), to + (positions[row] * width), width);
    });
  }
  for (uint32_t owner = 0, begin = 0; owner <= partitions_; begin = ends[owner++]) {
    Chunk part{ends[owner] - begin, {}};
    if (part.count == 0) continue;
    for (const Column& column : grouped.columns) part.columns.push_back(column.from(begin));
    owner == partitions_ ? deliver_to_all(part) : deliver(owner, part);
  }
}

}  // namespace gyre
