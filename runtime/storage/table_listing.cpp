// Lists the rows of a Table in chunks.
#include <algorithm>
#include <bit>

#include "runtime/storage/bucket_prefetch.h"
#include "runtime/storage/table_store.h"

namespace gyre {
namespace {

struct FoundEntry {
  const Cell* cells = nullptr;
  Cell bucket = 0;
  Cell rows = 0;
};

/// So many rows are written for each entry without asking how many it has. The next entry overwrites the
/// rest.
constexpr size_t kSpilledRows = 4;

template <class CodeOf>
void repeat_codes(std::span<const FoundEntry> entries, Column out, const CodeOf& code_of) {
  for (const FoundEntry& entry : entries) {
    const Code code = code_of(entry);
    for (size_t row = 0; row < kSpilledRows; ++row) out.set(row, code);
    for (size_t row = kSpilledRows; row < entry.rows; ++row) out.set(row, code);
    out = out.from(entry.rows);
  }
}

void expand_blocks(std::span<const FoundEntry> entries, size_t offset, Cell* out) {
  for (const FoundEntry& entry : entries) {
    const Cell first = entry.cells[offset] << kBlockShift;
    Cell mask = entry.cells[0];
    const auto write = [&](size_t row) {
      out[row] = first + static_cast<Cell>(std::countr_zero(mask));
      mask &= mask - 1;
    };
    for (size_t row = 0; row < kSpilledRows; ++row) write(row);
    for (size_t row = kSpilledRows; row < entry.rows; ++row) write(row);
    out += entry.rows;
  }
}

}  // namespace

/// Each pass is a short loop with few branches, since which slots and bits are in use cannot be predicted.
Chunk TableStore::read(const SlotRange& range, bool as_rows, ChunkBuffer& buffer) const {
  thread_local std::vector<FoundEntry> found;
  size_t entries = 0;
  size_t rows = 0;
  for (size_t position = range.first_bucket; position < range.end_bucket; ++position) {
    constexpr size_t kAhead = 4;
    const Cell key = used_list_[position];
    const Bucket& bucket = buckets_[key];
    prefetch_entries(buckets_[used_list_[std::min(position + kAhead, range.end_bucket - 1)]], format_);
    const size_t end = std::min(range.end_slot, slots_of(bucket));
    if (found.size() < entries + end - range.first_slot) found.resize(entries + end - range.first_slot);
    FoundEntry* list = found.data();
    for (size_t slot = range.first_slot; slot < end; ++slot) {
      const Cell* entry = entry_at(bucket, slot);
      list[entries] = {entry, key};
      entries += entry[0] != 0 ? 1 : 0;
    }
  }
  const std::span used(found.data(), entries);
  const bool expands = as_rows && layout_.block;
  for (FoundEntry& entry : used)
    rows += entry.rows = expands ? static_cast<Cell>(std::popcount(entry.cells[0])) : 1;
  PerColumn<ColumnLayout> columns(layout_.columns.begin(), layout_.columns.end());
  if (!as_rows) columns.push_back(kMaskColumn);
  Chunk chunk = buffer.prepare({columns.data(), columns.size()}, rows + kSpilledRows);
  chunk.count = rows;
  if (!as_rows)
    repeat_codes(used, chunk.columns.back(), [](const FoundEntry& entry) -> Code { return entry.cells[0]; });
  for (uint32_t column = 0; column < layout_.arity(); ++column) {
    const Column out = chunk.columns[column];
    const size_t offset = format_.offsets[column];
    if (expands && column == layout_.block) {
      expand_blocks(used, offset, out.cells);
    } else if (layout_.owns_buckets(column)) {
      repeat_codes(used, out, [](const FoundEntry& entry) -> Code { return entry.bucket; });
    } else {
      repeat_codes(used, out,
                   [=](const FoundEntry& entry) { return load_code(entry.cells + offset, out.wide); });
    }
  }
  return chunk;
}

RowSource TableStore::in_chunks(bool as_rows) {
  if (row_count() > 0 && row_count() <= kChunkRows) {
    const std::lock_guard lock(mutex_);
    Listing& listing = listings_[as_rows ? 1 : 0];
    if (listing.stamp != stamp()) listing.chunk = read({0, used_buckets().size()}, as_rows, listing.buffer);
    listing.stamp = stamp();
    return {1, listing.chunk.count, [&listing](size_t, ChunkBuffer&) { return listing.chunk; }};
  }
  const std::vector<Cell>& used = used_buckets();
  size_t all_slots = 0;
  for (const Cell bucket : used) all_slots += slots_of(buckets_[bucket]);
  // A slot can hold many rows.
  const size_t chunk_slots =
      2 * kChunkRows / (as_rows ? std::max<size_t>(2 * row_count() / (all_slots + 1), 1) : 1);
  std::vector<SlotRange> ranges;
  size_t room = 0;
  for (size_t position = 0; position < used.size(); ++position) {
    const size_t slots = slots_of(buckets_[used[position]]);
    if (slots > chunk_slots) {
      for (size_t slot = 0; slot < slots; slot += chunk_slots) {
        ranges.push_back({position, position + 1, slot, slot + chunk_slots});
      }
      room = 0;
    } else if (slots > room) {
      ranges.push_back({position, position + 1});
      room = chunk_slots - slots;
    } else {
      ranges.back().end_bucket = position + 1;
      room -= slots;
    }
  }
  const size_t chunks = ranges.size();
  return {chunks, as_rows ? row_count() : std::min(all_slots, row_count()),
          [this, as_rows, ranges = std::move(ranges)](size_t chunk, ChunkBuffer& buffer) {
            return read(ranges[chunk], as_rows, buffer);
          }};
}

RowSource TableStore::bucket_keys() {
  const size_t keys = used_buckets().size();
  return {(keys + kChunkRows - 1) / kChunkRows, keys, [this](size_t chunk, ChunkBuffer&) {
            const size_t first = chunk * kChunkRows;
            return Chunk{std::min(kChunkRows, used_list_.size() - first), {{&used_list_[first], false}}};
          }};
}

RowSource TableStore::rows_not_in(Store& other) {
  if (!layout_.block) return Store::rows_not_in(other);
  RowSource source = entries();
  source.rows = row_count();
  source.read = [this, &table = static_cast<TableStore&>(other), read = std::move(source.read)](
                    size_t index, ChunkBuffer& buffer) {
    ChunkBuffer all;
    const Chunk masks = read(index, all);
    Chunk missing = buffer.prepare(layout_.columns, masks.count * kBlockSize);
    CodeRow row;
    for (size_t position = 0; position < masks.count; ++position) {
      masks.read_row(position, row);
      const Code first = row[*layout_.block] *= kBlockSize;
      size_t bucket = 0;
      Cell bit = 0;
      const Cell* held = table.entry_of(row.data(), bucket, bit);
      for (Code bits = row.back() & ~(held != nullptr ? held[0] : 0); bits != 0; bits &= bits - 1) {
        row[*layout_.block] = first + static_cast<Code>(std::countr_zero(bits));
        missing.append_row(row.data());
      }
    }
    return missing;
  };
  return source;
}

}  // namespace gyre
