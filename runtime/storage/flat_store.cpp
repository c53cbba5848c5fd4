#include "runtime/storage/flat_store.h"

namespace gyre {

FlatStore::FlatStore(Environment& environment, const RelationLayout& layout)
    : Store(environment, layout), slabs_(environment.memory), segments_(std::make_shared<Segments>()) {}

void FlatStore::add(const Chunk& chunk) {
  if (chunk.count == 0) return;
  Segment segment{{chunk.count, {}}, {}};
  for (const Column& column : chunk.columns) {
    void* copy = segment.owners.emplace_back(slabs_.allocate(column.bytes(chunk.count))).get();
    std::memcpy(copy, column.cells, column.bytes(chunk.count));
    segment.chunk.columns.push_back({static_cast<Cell*>(copy), column.wide});
  }
  add(std::move(segment));
}

void FlatStore::add(Segment segment) {
  const std::lock_guard lock(segments_mutex_);
  segments_->push_back(std::move(segment));
}

void FlatStore::add_all(Store& source, const Columns& columns) {
  auto* flat = dynamic_cast<FlatStore*>(&source);
  const std::shared_ptr<const Segments> segments = flat != nullptr ? flat->unindexed_segments() : nullptr;
  if (!segments) return Store::add_all(source, columns);
  for (const Segment& whole : *segments) {
    Segment part{{whole.chunk.count, {}}, {}};
    for (const uint32_t column : columns) {
      part.chunk.columns.push_back(whole.chunk.columns[column]);
      part.owners.push_back(whole.owners[column]);
    }
    add(std::move(part));
  }
}

std::shared_ptr<const FlatStore::Segments> FlatStore::unindexed_segments() {
  const std::lock_guard lock(mutex_);
  return full_ == nullptr ? segments_ : nullptr;
}

std::vector<Segment> FlatStore::take_segments() {
  if (full_ != nullptr) return {};
  Segments taken = *segments_;
  clear();
  return taken;
}

size_t FlatStore::size() { return row_count() == 0 ? 0 : full_index().size(); }

RowSource FlatStore::rows() {
  std::shared_ptr<const Segments> segments = unindexed_segments();
  if (!segments) return rows_of(*full_);
  std::vector<std::pair<size_t, size_t>> starts;
  size_t rows = 0;
  for (size_t segment = 0; segment < segments->size(); ++segment) {
    const size_t count = (*segments)[segment].chunk.count;
    for (size_t row = 0; row < count; row += kChunkRows) starts.emplace_back(segment, row);
    rows += count;
  }
  const size_t chunks = starts.size();
  return {chunks, rows,
          [segments = std::move(segments), starts = std::move(starts)](size_t index, ChunkBuffer&) {
            const auto [segment, row] = starts[index];
            Chunk chunk = (*segments)[segment].chunk;
            chunk.count = std::min(chunk.count - row, kChunkRows);
            for (Column& column : chunk.columns) column = column.from(row);
            return chunk;
          }};
}

size_t FlatStore::count_held(const Chunk& chunk) {
  const Index& all = full_index();
  size_t held = 0;
  CodeRow codes;
  for (size_t row = 0; row < chunk.count; ++row) {
    chunk.read_row(row, codes);
    held += all.contains(codes.data()) ? 1 : 0;
  }
  return held;
}

const Index& FlatStore::full_index() {
  const std::lock_guard lock(mutex_);
  if (full_ == nullptr) index({layout_.all_columns(), layout_.arity() > 0 && layout_.columns.front().domain});
  return *full_;
}

size_t FlatStore::count_rows() {
  size_t count = full_ != nullptr ? full_->size() : 0;
  for (const Segment& segment : *segments_) count += segment.chunk.count;
  return count;
}

void FlatStore::drop_rows() {
  full_ = nullptr;
  segments_ = std::make_shared<Segments>();
  slabs_.reset();
}

size_t FlatStore::merge_from(Store& added, bool /*overwrite*/) {
  if (full_ == nullptr) add_all(added, layout_.all_columns());
  return added.row_count();
}

void FlatStore::on_full_index(const Index& index) {
  if (full_ != nullptr) return;
  drop_rows();
  full_ = &index;
}

void FlatStore::before_dropping_indexes() {
  if (full_ == nullptr) return;
  for_each_chunk(rows_of(*full_), [&](const Chunk& chunk) { add(chunk); });
  full_ = nullptr;
}

}  // namespace gyre
