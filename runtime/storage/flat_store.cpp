#include "runtime/storage/flat_store.h"

namespace gyre {
namespace {

void append(const Chunk& from, Chunk& to) {
  for (size_t column = 0; column < from.columns.size(); ++column)
    std::memcpy(to.columns[column].from(to.count).cells, from.columns[column].cells,
                from.columns[column].bytes(from.count));
  to.count += from.count;
}

Chunk chunk_from(const Segment& segment, size_t row) {
  Chunk chunk = segment.chunk;
  chunk.count = std::min(chunk.count - row, kChunkRows);
  for (Column& column : chunk.columns) column = column.from(row);
  return chunk;
}

}  // namespace

FlatStore::FlatStore(Environment& environment, const RelationLayout& layout)
    : Store(environment, layout), slabs_(environment.memory), segments_(std::make_shared<Segments>()) {}

Segment FlatStore::allocate_like(const Chunk& chunk, size_t rows) {
  Segment segment;
  for (const Column& column : chunk.columns) {
    void* cells = segment.owners.emplace_back(slabs_.allocate(column.bytes(rows))).get();
    segment.chunk.columns.push_back({static_cast<Cell*>(cells), column.wide});
  }
  return segment;
}

/// A segment costs as much as some dozens of rows, so small chunks share one.
void FlatStore::add(const Chunk& chunk) {
  constexpr size_t kSharedRows = 128;
  if (chunk.count == 0) return;
  if (chunk.count > kSharedRows / 4) {
    Segment segment = allocate_like(chunk, chunk.count);
    append(chunk, segment.chunk);
    return add(std::move(segment));
  }
  const std::lock_guard lock(segments_mutex_);
  if (chunk.count > tail_room_) {
    segments_->push_back(allocate_like(chunk, kSharedRows));
    tail_room_ = kSharedRows;
  }
  append(chunk, segments_->back().chunk);
  tail_room_ -= chunk.count;
}

void FlatStore::add(Segment segment) {
  const std::lock_guard lock(segments_mutex_);
  segments_->push_back(std::move(segment));
  tail_room_ = 0;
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
  if (gave_rows_away_) {
    // Other threads fail as the one that built it did, and never see an empty relation.
    environment_.cancellation.throw_if_requested();
    throw MemoryLimitExceeded();
  }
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
            return chunk_from((*segments)[segment], row);
          }};
}

RowSource FlatStore::rows_not_in(Store& other) {
  RowSource source = Store::rows_not_in(other);
  const Index* theirs = static_cast<FlatStore&>(other).full_;
  if (theirs == nullptr || theirs->key() != full_->key()) return source;
  source.read = [ours = full_, theirs, read = std::move(source.read)](size_t chunk, ChunkBuffer& buffer) {
    return ours->shares_chunk(chunk, *theirs) ? Chunk() : read(chunk, buffer);
  };
  return source;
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
  if (full_ == nullptr)
    index({layout_.all_columns(), layout_.arity() > 0 && layout_.columns.front().domain ? 1U : 0U});
  return *full_;
}

size_t FlatStore::count_rows() {
  size_t count = full_ != nullptr ? full_->size() : 0;
  for (const Segment& segment : *segments_) count += segment.chunk.count;
  return count;
}

void FlatStore::drop_rows() {
  gave_rows_away_ = false;
  full_ = nullptr;
  segments_ = std::make_shared<Segments>();
  tail_room_ = 0;
  slabs_.reset();
}

size_t FlatStore::merge_from(Store& added, bool /*overwrite*/) {
  if (full_ == nullptr) add_all(added, layout_.all_columns());
  return added.row_count();
}

/// Each chunk becomes a segment of its own, so that its memory can go as soon as the index has read it.
RowSource FlatStore::rows_for_full_index() {
  size_t bytes = 0;
  for (const ColumnLayout& column : layout_.columns) bytes += row_count() * column.cells() * sizeof(Cell);
  if (full_ != nullptr || !environment_.saves_memory(bytes)) return rows();
  RowSource source{0, row_count()};
  const auto chunks = std::make_shared<Segments>();
  const std::shared_ptr<const Segments> segments = unindexed_segments();
  for (const Segment& segment : *segments) {
    for (size_t row = 0; row < segment.chunk.count; row += kChunkRows)
      chunks->push_back({chunk_from(segment, row), segment.owners});
  }
  drop_rows();
  gave_rows_away_ = true;
  source.chunks = chunks->size();
  source.read = [chunks](size_t index, ChunkBuffer&) { return (*chunks)[index].chunk; };
  source.release = [chunks](size_t index) { (*chunks)[index] = {}; };
  return source;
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
