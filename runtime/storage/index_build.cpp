// Builds an index from unsorted rows.
#include <algorithm>
#include <bit>

#include "runtime/storage/index.h"
#include "runtime/storage/sort.h"

namespace gyre {
namespace {

/// Splits rows by the high bits of their id, into parts that can be finished within the cache.
class IdPartition {
 public:
  IdPartition(const RowSource& source, uint32_t column, size_t ids, const Cancellation& cancellation)
      : source_(source), cancellation_(cancellation) {
    constexpr size_t kRowsPerPart = size_t{1} << 15U;
    constexpr size_t kMostParts = 1024;
    const size_t wanted = std::clamp<size_t>(source.rows / kRowsPerPart, 1, kMostParts);
    shift_ = std::min<unsigned>(std::bit_width(ids / wanted), 16);
    parts_ = (ids >> shift_) + 1;
    stripes_ = std::clamp<size_t>(source.rows / (4 * kRowsPerPart), 1, 4 * thread_count());
    cursors_.resize(stripes_ * parts_);
    for_each_chunk(false, [&, shift = shift_](const Chunk& chunk, size_t* counts) {
      const Cell* keys = chunk.columns[column].cells;
      for (size_t row = 0, count = chunk.count; row < count; ++row) ++counts[keys[row] >> shift];
    });
    starts_.resize(parts_ + 1);
    for (size_t part = 0; part < parts_; ++part) {
      size_t next = starts_[part];
      for (size_t stripe = 0; stripe < stripes_; ++stripe)
        next += std::exchange(cursors_[(stripe * parts_) + part], next);
      starts_[part + 1] = next;
    }
  }

  /// Passes each chunk with the cursors of its stripe: where its next row of each part goes.
  void for_each_chunk(bool is_last_pass, FunctionRef<void(const Chunk&, size_t*)> visit) {
    parallel_uneven(stripes_, 1, [&](size_t stripe, size_t) {
      ChunkBuffer buffer;
      for (size_t chunk = stripe * source_.chunks / stripes_;
           chunk < (stripe + 1) * source_.chunks / stripes_; ++chunk) {
        cancellation_.throw_if_requested();
        visit(source_.read(chunk, buffer), &cursors_[stripe * parts_]);
        if (is_last_pass && source_.release) source_.release(chunk);
      }
    });
  }

  [[nodiscard]] unsigned shift() const { return shift_; }
  [[nodiscard]] size_t parts() const { return parts_; }
  [[nodiscard]] size_t start(size_t part) const { return starts_[part]; }

 private:
  const RowSource& source_;
  const Cancellation& cancellation_;
  unsigned shift_ = 0;
  size_t parts_ = 0;
  size_t stripes_ = 0;
  std::vector<size_t> cursors_;
  std::vector<size_t> starts_;
};

/// Rows beside the low bits of their ids.
struct PartRows {
  Cell* rows = nullptr;
  uint16_t* low_ids = nullptr;
};

/// A stable counting sort by `digit`. Leaves in `ends` where each digit's rows end.
template <class Width, class Digit>
void distribute(PartRows from, PartRows to, size_t count, Width width, std::vector<size_t>& ends,
                const Digit& digit) {
  size_t* cursors = ends.data();
  for (size_t row = 0; row < count; ++row) ++cursors[digit(row)];
  counts_to_starts(ends);
  for (size_t row = 0; row < count; ++row) {
    const size_t position = cursors[digit(row)]++;
    move_row(from.rows + (row * width), to.rows + (position * width), width);
    to.low_ids[position] = from.low_ids[row];
  }
}

/// Sorts the parts of an index into groups, one part after another.
class PartSorter {
 public:
  PartSorter(size_t width, Environment& environment) : width_(width), environment_(environment) {}

  void finish(PartRows part, size_t count, std::span<IndexGroup> groups) {
    if (count == 0) return;
    if (low_ids_.size() < count) {
      rows_.resize(count * width_);
      low_ids_.resize(count);
    }
    PartRows from = part;
    PartRows to{rows_.data(), low_ids_.data()};
    with_width(width_, [&](auto width) {
      presort(from, to, count, width, groups.size());
      ends_.assign(groups.size(), 0);
      distribute(from, to, count, width, ends_,
                 [low_ids = from.low_ids](size_t row) { return low_ids[row]; });
    });
    Cell* next = part.rows;
    size_t begin = 0;
    for (size_t id = 0; id < groups.size(); begin = ends_[id++]) {
      if (ends_[id] == begin) continue;
      Cell* rows = to.rows + (begin * width_);
      const size_t distinct = sort_distinct(rows, ends_[id] - begin, width_, environment_);
      groups[id] = {next, group_size(distinct), 0};
      if (distinct * width_ > 0) std::memmove(next, rows, distinct * width_ * sizeof(Cell));
      next += distinct * width_;
    }
  }

 private:
  /// A few passes over the part by the rows' leading cell cost less than sorting each group by comparisons,
  /// unless the groups are tiny.
  template <class Width>
  void presort(PartRows& from, PartRows& to, size_t count, Width width, size_t groups) {
    constexpr unsigned kMostDigitBits = 11;
    if (width == 0 || count < std::max<size_t>(6 * groups, 1024)) return;
    Cell varying = 0;
    for (size_t row = 0; row < count; ++row)
      varying |= from.rows[(row * width) + width - 1] ^ from.rows[width - 1];
    const auto top = static_cast<unsigned>(std::bit_width(varying));
    const unsigned passes = (top + kMostDigitBits - 1) / kMostDigitBits;
    for (unsigned pass = 0; pass < passes; ++pass) {
      environment_.cancellation.throw_if_requested();
      const unsigned bits = (top + passes - 1) / passes;
      ends_.assign(size_t{1} << bits, 0);
      distribute(from, to, count, width, ends_, [=, leading = from.rows + width - 1](size_t row) {
        return (leading[row * width] >> (pass * bits)) & ((1U << bits) - 1);
      });
      std::swap(from, to);
    }
  }

  size_t width_;
  Environment& environment_;
  std::vector<Cell> rows_;
  std::vector<uint16_t> low_ids_;
  std::vector<size_t> ends_;
};

}  // namespace

Index::Index(Environment& environment, const RelationLayout& layout, IndexKey key, const RowSource& rows,
             std::optional<size_t> expected_groups)
    : environment_(environment),
      layout_(layout),
      key_(std::move(key)),
      format_(layout, key_),
      sources_(key_.columns) {
  for (const uint32_t column : key_.columns) columns_.push_back(layout.columns[column]);
  if (key_.masked) {
    columns_.push_back(kMaskColumn);
    sources_.push_back(layout.arity());
  }
  if (suits_direct(rows.rows, expected_groups.value_or(rows.rows))) {
    build_direct(rows);
  } else {
    build_by_sorting(rows);
  }
  view_ = {groups_.data(), groups_.size(), keys_ ? keys_->view() : DictionaryView{}};
  count_rows();
}

/// An array has a place for every id. It must not be much larger than a hash table of the groups, or else it
/// must be small beside the rows.
bool Index::suits_direct(size_t rows, size_t groups) const {
  constexpr size_t kMostIdsPerGroup = 6;
  constexpr size_t kLeastRowsPerId = 2;
  if (key_.grouped != 1 || !columns_.front().domain) return false;
  const size_t ids = environment_.dictionaries[*columns_.front().domain]->capacity();
  return ids <= groups * kMostIdsPerGroup || ids * kLeastRowsPerId <= rows;
}

void Index::pack(const Chunk& chunk, size_t first, Cell* rows, size_t stride) const {
  for (size_t position = first; position < columns_.size(); ++position) {
    const Column column = chunk.columns[sources_[position]];
    Cell* out = rows + format_.offsets[position];
    for (size_t row = 0; row < chunk.count; ++row) store_code(out + (row * stride), column.wide, column[row]);
  }
}

void Index::build_direct(const RowSource& rows) {
  Memory& memory = environment_.memory;
  const size_t ids = environment_.dictionaries[columns_.front().domain.value()]->capacity();
  const size_t width = format_.cells;
  IdPartition partition(rows, key_.columns.front(), ids, environment_.cancellation);
  const unsigned shift = partition.shift();
  const size_t count = partition.start(partition.parts());
  GradualBuffers buffers(memory, rows.release != nullptr);
  rows_ = buffers.allocate<Cell>((count + kLookAhead) * width);
  const Buffer<uint16_t> low_ids = buffers.allocate<uint16_t>(count);
  partition.for_each_chunk(true, [&](const Chunk& chunk, size_t* cursors) {
    buffers.fill(chunk.count * ((width * sizeof(Cell)) + sizeof(uint16_t)));
    std::vector<Cell> packed;
    const Cell* from = columns_.size() == 2 ? chunk.columns[key_.columns[1]].cells : nullptr;
    if (from == nullptr) {
      packed.resize((chunk.count * width) + 1);
      pack(chunk, 1, packed.data(), width);
      from = packed.data();
    }
    const Cell* keys = chunk.columns[key_.columns.front()].cells;
    with_width(width, [=, to = rows_.data(), low = low_ids.data(), size = chunk.count](auto cells) {
      for (size_t row = 0; row < size; ++row) {
        const Cell id = keys[row];
        const size_t position = cursors[id >> shift]++;
        low[position] = static_cast<uint16_t>(id & ((1U << shift) - 1));
        move_row(from + (row * cells), to + (position * cells), cells);
      }
    });
  });
  groups_ = Buffer<IndexGroup>(memory, ids);
  parallel_ranges(
      partition.parts(), count < 4 * kChunkRows ? partition.parts() : 1, [&](size_t begin, size_t end) {
        PartSorter sorter(width, environment_);
        for (size_t part = begin; part < end; ++part) {
          environment_.cancellation.throw_if_requested();
          const size_t start = partition.start(part);
          const size_t first_id = part << shift;
          const std::span groups(groups_.data() + first_id, std::min(size_t{1} << shift, ids - first_id));
          sorter.finish({rows_.data() + (start * width), low_ids.data() + start},
                        partition.start(part + 1) - start, groups);
        }
      });
}

void Index::build_by_sorting(const RowSource& rows) {
  Memory& memory = environment_.memory;
  const size_t width = format_.cells;
  const size_t stride = width + format_.group_cells;
  GradualBuffers buffers(memory, rows.release != nullptr);
  Buffer<Cell> packed = buffers.allocate<Cell>((rows.rows + kLookAhead) * stride);
  std::atomic<size_t> filled = 0;
  for_each_chunk(rows, [&](const Chunk& chunk) {
    environment_.cancellation.throw_if_requested();
    buffers.fill(chunk.count * stride * sizeof(Cell));
    pack(chunk, 0, packed.data() + (filled.fetch_add(chunk.count) * stride), stride);
  });
  const size_t count = sort_distinct(packed.data(), filled, stride, environment_);
  if (key_.grouped == 0) {
    rows_ = std::move(packed);
    groups_ = Buffer<IndexGroup>(memory, 1);
    groups_[0] = {rows_.data(), group_size(count), 0};
    return;
  }
  rows_ = Buffer<Cell>(memory, (count + kLookAhead) * width);
  std::vector<Code> keys;
  std::vector<size_t> starts;
  with_width(width, [&, wide = format_.group_cells == 2](auto cells) {
    for (size_t row = 0; row < count; ++row) {
      const Code key = load_code(&packed[(row * stride) + cells], wide);
      if (keys.empty() || keys.back() != key) {
        keys.push_back(key);
        starts.push_back(row);
      }
      move_row(&packed[row * stride], rows_.data() + (row * cells), cells);
    }
  });
  packed = {};
  starts.push_back(count);
  keys_.emplace(memory, keys.size()).append(keys);
  groups_ = Buffer<IndexGroup>(memory, keys.size());
  for (size_t group = 0; group < keys.size(); ++group) {
    groups_[group] = {rows_.data() + (starts[group] * width), group_size(starts[group + 1] - starts[group]),
                      0};
  }
}

void Index::count_rows() {
  size_ = key_count_ = 0;
  for (size_t group = 0; group < groups_.size(); ++group) {
    size_ += groups_[group].count;
    key_count_ += groups_[group].count > 0 ? 1 : 0;
  }
}

}  // namespace gyre
