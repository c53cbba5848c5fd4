// Reads an index, and inserts and erases rows.
#include "runtime/storage/index.h"

#include <algorithm>

#include "runtime/storage/sort.h"

namespace gyre {

/// Compares the rows of a group, apart from their masks.
struct Index::Comparison {
  const Index& index;
  size_t width = index.format_.cells;
  size_t mask_cells = index.key_.masked ? 1 : 0;

  std::strong_ordering operator()(const Cell* left, const Cell* right) const {
    if (index.by_value_) {
      const size_t cell = index.format_.offsets[*index.by_value_];
      if (left[cell] != right[cell] && std::equal(left + cell + 1, left + width, right + cell + 1)) {
        return index.environment_.less(index.columns_[*index.by_value_], left[cell], right[cell])
                   ? std::strong_ordering::less
                   : std::strong_ordering::greater;
      }
    }
    return compare_rows(left + mask_cells, right + mask_cells, width - mask_cells);
  }

  /// The first of `count` sorted rows that is not below `row`.
  size_t lower_bound(const Cell* rows, size_t count, const Cell* row) const {
    if (width == 1 && mask_cells == 0 && !index.by_value_)
      return static_cast<size_t>(std::lower_bound(rows, rows + count, *row) - rows);
    size_t low = 0;
    while (count > 0) {
      const size_t half = count / 2;
      const bool below = std::is_lt((*this)(rows + ((low + half) * width), row));
      low += below ? half + 1 : 0;
      count = below ? count - half - 1 : half;
    }
    return low;
  }
};

uint32_t group_size(size_t rows) {
  if (rows >= kNoId) throw Error("error: more than 4 billion rows of a relation share one value of a column");
  return static_cast<uint32_t>(rows);
}

Index::~Index() {
  if (!has_moved_groups_) return;
  for (size_t group = 0; group < view_.group_count; ++group) free_group(groups_[group]);
}

void Index::free_group(IndexGroup& group) {
  const std::less_equal<> precedes;
  if (group.capacity == 0 ||
      (precedes(rows_.data(), group.rows) && !precedes(rows_.data() + rows_.size(), group.rows)))
    return;
  environment_.memory.deallocate(group.rows, size_t{group.capacity} * format_.cells * sizeof(Cell));
}

bool Index::outgrew_hashing() const { return keys_ && suits_direct(size_ / 2, key_count_ / 2); }

bool Index::contains(const Code* row) const {
  PerColumn<Cell> packed(format_.cells + 2);
  for (size_t position = 0; position < columns_.size(); ++position)
    store_code(&packed[format_.offsets[position]], columns_[position].wide(), row[key_.columns[position]]);
  const Code number = group_of(load_code(&packed[format_.cells], true));
  if (number == kNoId) return false;
  const IndexGroup& group = groups_[number];
  const Comparison order{*this};
  const size_t position = order.lower_bound(group.rows, group.count, packed.data());
  return position < group.count && std::is_eq(order(group.rows + (position * order.width), packed.data()));
}

void Index::add_missing_groups(const Index& added) {
  std::vector<Code> missing;
  for (size_t group = 0; group < added.view_.group_count; ++group) {
    if (added.groups_[group].count > 0 && group_of(added.key_of(group)) == kNoId)
      missing.push_back(added.key_of(group));
  }
  if (missing.empty()) return;
  Dictionary& keys = keys_.value();
  if (keys.size() > 0 && missing.front() < keys.value(keys.size() - 1)) keys.lose_order();
  keys.reserve(keys.size() + missing.size());
  if (keys.size() + missing.size() > groups_.size()) {
    Buffer<IndexGroup> larger(environment_.memory, keys.capacity());
    std::copy_n(groups_.data(), keys.size(), larger.data());
    groups_ = std::move(larger);
  }
  keys.append(missing);
  view_ = {groups_.data(), keys.size(), keys.view()};
}

/// Merges from the back, so that rows move at most once, and not at all if the new ones come last.
void Index::merge_group(IndexGroup& group, const IndexGroup& added) {
  const size_t width = format_.cells;
  if (width == 0) {
    group.count = 1;
    return;
  }
  const size_t most = group_size(size_t{group.count} + added.count);
  if (most > group.capacity) {
    const size_t capacity = std::min<size_t>(most + (group.count / 2), kNoId);
    auto* rows = static_cast<Cell*>(environment_.memory.allocate(capacity * width * sizeof(Cell)));
    std::copy_n(group.rows, group.count * width, rows);
    free_group(group);
    group = {rows, group.count, static_cast<uint32_t>(capacity)};
  }
  const auto at = [&](size_t row) { return group.rows + (row * width); };
  if (!stays_sorted_ && (has_appended_ || group.count > kChunkRows * added.count)) {
    has_appended_ = true;
    std::copy_n(added.rows, added.count * width, at(std::exchange(group.count, most)));
    return;
  }
  const Comparison order{*this};
  size_t unmoved = group.count;
  size_t merged = most;
  for (size_t remaining = added.count; remaining > 0; --remaining) {
    const Cell* row = added.rows + ((remaining - 1) * width);
    size_t reach = 1;
    while (reach < unmoved && std::is_gteq(order(at(unmoved - reach), row))) reach *= 2;
    const size_t from = unmoved - std::min(reach, unmoved);
    const size_t position = from + order.lower_bound(at(from), unmoved - from, row);
    const bool known = position < unmoved && std::is_eq(order(at(position), row));
    if (known && key_.masked) *at(position) |= *row;
    std::copy_backward(at(position), at(unmoved), at(merged));
    merged -= unmoved - position;
    unmoved = position;
    if (!known) std::copy_n(row, width, at(--merged));
  }
  if (merged != unmoved) std::copy(at(merged), at(most), at(unmoved));
  group.count = static_cast<uint32_t>(most - (merged - unmoved));
}

void Index::subtract_group(IndexGroup& group, const IndexGroup& erased) const {
  const size_t width = format_.cells;
  if (width == 0) {
    group.count = 0;
    return;
  }
  const Comparison order{*this};
  const auto at = [&](size_t row) { return group.rows + (row * width); };
  group.capacity = std::max(group.capacity, group.count);
  size_t kept = 0;
  size_t unmoved = 0;
  size_t position = 0;
  const auto keep_up_to = [&](size_t end) {
    if (kept != unmoved) std::copy(at(unmoved), at(end), at(kept));
    kept += end - unmoved;
  };
  for (const Cell* row = erased.rows; row != erased.rows + (erased.count * width); row += width) {
    position += order.lower_bound(at(position), group.count - position, row);
    if (position == group.count || std::is_neq(order(at(position), row))) continue;
    if (key_.masked) *at(position) &= ~*row;
    if (key_.masked && *at(position) != 0) continue;
    keep_up_to(position);
    unmoved = ++position;
  }
  keep_up_to(group.count);
  group.count = static_cast<uint32_t>(kept);
}

void Index::update_groups(const Index& rows, FunctionRef<void(IndexGroup&, const IndexGroup&)> update) {
  summaries_.clear();
  chunk_starts_.clear();
  const size_t groups = rows.view_.group_count;
  try {
    parallel_ranges(groups, rows.size_ < kChunkRows ? groups : 64, [&](size_t begin, size_t end) {
      // Losses wrap around.
      size_t gained_rows = 0;
      size_t gained_keys = 0;
      for (size_t position = begin; position < end; ++position) {
        const Code number = rows.groups_[position].count > 0 ? group_of(rows.key_of(position)) : kNoId;
        if (number == kNoId) continue;
        IndexGroup& group = groups_[number];
        const size_t before = group.count;
        update(group, rows.groups_[position]);
        gained_rows += group.count - before;
        gained_keys += std::min<size_t>(group.count, 1) - std::min<size_t>(before, 1);
      }
      std::atomic_ref(size_) += gained_rows;
      std::atomic_ref(key_count_) += gained_keys;
    });
  } catch (...) {
    count_rows();
    throw;
  }
}

void Index::insert(const RowSource& rows) {
  Index added(environment_, layout_, key_, rows);
  if (by_value_) added.sort_by_value(*by_value_);
  if (keys_) add_missing_groups(added);
  has_moved_groups_ = true;
  update_groups(added, [&](IndexGroup& group, const IndexGroup& more) { merge_group(group, more); });
}

void Index::erase(const RowSource& rows) {
  Index erased(environment_, layout_, key_, rows);
  if (by_value_) erased.sort_by_value(*by_value_);
  stay_sorted();
  update_groups(erased, [&](IndexGroup& group, const IndexGroup& gone) { subtract_group(group, gone); });
}

void Index::sort_by_value(uint32_t position) {
  by_value_ = position;
  const Comparison order{*this};
  parallel_ranges(
      view_.group_count, size_ < kChunkRows ? view_.group_count : 64, [&](size_t begin, size_t end) {
        for (const IndexGroup& group : std::span(view_.groups + begin, end - begin)) {
          if (group.count < 2) continue;
          environment_.cancellation.throw_if_requested();
          const Buffer<Cell> unsorted(environment_.memory, group.count * order.width);
          std::copy_n(group.rows, unsorted.size(), unsorted.data());
          std::vector<const Cell*> rows(group.count);
          for (size_t row = 0; row < rows.size(); ++row) rows[row] = &unsorted[row * order.width];
          std::ranges::sort(
              rows, [&](const Cell* left, const Cell* right) { return std::is_lt(order(left, right)); });
          for (size_t row = 0; row < rows.size(); ++row)
            std::copy_n(rows[row], order.width, group.rows + (row * order.width));
        }
      });
}

Summaries& Index::summaries(const SummaryKey& key) const {
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find(summaries_, key, &Summaries::key);
  if (known != summaries_.end()) return **known;
  std::vector<PackedColumn> packed;
  packed.reserve(key_.columns.size());
  for (size_t position = 0; position < key_.columns.size(); ++position)
    packed.push_back({columns_[position], format_.offsets[position], format_.cells});
  return *summaries_.emplace_back(std::make_unique<Summaries>(environment_, key, std::move(packed)));
}

const std::vector<Index::Position>& Index::chunk_starts() const {
  const std::lock_guard lock(mutex_);
  if (!chunk_starts_.empty()) return chunk_starts_;
  size_t room = 0;
  for (uint32_t group = 0; group < view_.group_count; ++group) {
    size_t row = 0;
    while (groups_[group].count - row > room) {
      row += room;
      chunk_starts_.push_back({group, static_cast<uint32_t>(row)});
      room = kChunkRows;
    }
    room -= groups_[group].count - row;
  }
  chunk_starts_.push_back({static_cast<uint32_t>(view_.group_count), 0});
  return chunk_starts_;
}

Chunk Index::read_chunk(Position begin, Position end, ChunkBuffer& buffer) const {
  Chunk chunk = buffer.prepare(columns_, std::min(size_, kChunkRows));
  const size_t width = format_.cells;
  const size_t groups_end = end.group + (end.row > 0 ? size_t{1} : 0);
  for (size_t position = 0; position < std::max<size_t>(columns_.size(), 1); ++position) {
    chunk.count = 0;
    for (size_t group = begin.group; group < groups_end; ++group) {
      const size_t first = group == begin.group ? begin.row : 0;
      const size_t count = (group == end.group ? end.row : groups_[group].count) - first;
      chunk.count += count;
      if (count == 0 || columns_.empty()) continue;
      const Column out = chunk.columns[position].from(chunk.count - count);
      if (position < key_.grouped) {
        // A narrow column keeps the low half.
        const Code key = key_of(group) >> (32 * (format_.offsets[position] - width));
        for (size_t row = 0; row < count; ++row) out.set(row, key);
      } else {
        const Cell* in = groups_[group].rows + (first * width) + format_.offsets[position];
        for (size_t row = 0; row < count; ++row) out.set(row, load_code(in + (row * width), out.wide));
      }
    }
  }
  return chunk;
}

RowSource Index::rows() const {
  const std::vector<Position>& starts = chunk_starts();
  return {starts.size() - 1, size_, [this, &starts](size_t chunk, ChunkBuffer& buffer) {
            return read_chunk(starts[chunk], starts[chunk + 1], buffer);
          }};
}

bool Index::shares_chunk(size_t chunk, const Index& other) const {
  const Position begin = chunk_starts()[chunk];
  const Position end = chunk_starts()[chunk + 1];
  const size_t width = format_.cells;
  for (size_t number = begin.group; number < end.group + (end.row > 0 ? size_t{1} : 0); ++number) {
    const size_t first = number == begin.group ? begin.row : 0;
    const size_t count = (number == end.group ? end.row : groups_[number].count) - first;
    if (count == 0) continue;
    const Code twin = other.group_of(key_of(number));
    if (twin == kNoId) return false;
    const IndexGroup& theirs = other.groups_[twin];
    const Cell* ours = groups_[number].rows + (first * width);
    const size_t start = Comparison{other}.lower_bound(theirs.rows, theirs.count, ours);
    if (start + count > theirs.count ||
        !std::equal(ours, ours + (count * width), theirs.rows + (start * width)))
      return false;
  }
  return true;
}

RowSource Index::keys() const {
  constexpr size_t kGroupsPerChunk = kChunkRows / 4;
  const size_t chunks = (view_.group_count + kGroupsPerChunk - 1) / kGroupsPerChunk;
  return {chunks, key_count_, [this](size_t index, ChunkBuffer& buffer) {
            const size_t begin = index * kGroupsPerChunk;
            const size_t end = std::min<size_t>(begin + kGroupsPerChunk, view_.group_count);
            Chunk chunk = buffer.prepare({columns_.data(), 1}, end - begin);
            for (size_t group = begin; group < end; ++group) {
              chunk.columns[0].set(chunk.count, key_of(group));
              chunk.count += groups_[group].count > 0 ? 1 : 0;
            }
            return chunk;
          }};
}

}  // namespace gyre
