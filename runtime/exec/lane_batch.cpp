#include "runtime/exec/lane_batch.h"

#include <algorithm>
#include <bit>

#include "runtime/storage/sort.h"

namespace gyre {

void LaneBatch::assign(std::span<const Word> units) {
  Store& assigned = frame_.store({lanes_.assigned});
  const std::vector<ColumnLayout>& columns = assigned.layout().columns;
  Chunk rows = buffer_.prepare(columns, units.size());
  for (const Word unit : units) {
    const std::array row{frame_.context.environment.encode(columns.front(), unit), Code{1} << rows.count};
    rows.append_row(row.data());
  }
  assigned.clear();
  assigned.add(rows);
  assigned.touch();
}

void LaneBatch::compute(std::span<const Word> units, Executor& executor) {
  assign(units);
  used_lanes_ = units.size();
  for (ReachedByLane& lanes : keys_) {
    for (Reached& reached : lanes) {
      reached.count = 0;
      reached.superstep_ends.clear();
    }
  }
  executor.observe_advances([&](RelationId relation) {
    collect(static_cast<size_t>(std::ranges::find(lanes_.spreads, relation, &Lanes::Spread::masks) -
                                lanes_.spreads.begin()));
  });
  executor.run(lanes_.fixpoint);
  executor.observe_advances({});
}

/// A working set has exactly the lanes that have just reached each key.
void LaneBatch::collect(size_t spread) {
  ReachedByLane& lanes = keys_[spread];
  const RowSource rows = frame_.store({lanes_.spreads[spread].masks, Version::Working}).rows();
  for (size_t chunk = 0; chunk < rows.chunks; ++chunk) collect(rows.read(chunk, buffer_), lanes);
  if (!lanes_.levels) return;
  frame_.level = lanes_.levels->first + (lanes_.levels->step * lanes.front().superstep_ends.size());
  for (Reached& reached : std::span(lanes).first(used_lanes_))
    reached.superstep_ends.push_back(reached.count);
}

void LaneBatch::collect(const Chunk& masks, ReachedByLane& lanes) {
  const Column keys = masks.columns.front();
  const size_t width = keys.wide ? 2 : 1;
  std::array<Cell*, kMostLanes> cursors{};
  for (size_t lane = 0; lane < used_lanes_; ++lane) {
    Reached& reached = lanes[lane];
    if ((reached.count + masks.count) * width > reached.cells.size()) {
      Buffer<Cell> larger(frame_.context.environment.memory, ((reached.count * 3 / 2) + masks.count) * width);
      std::copy_n(reached.cells.data(), reached.count * width, larger.data());
      reached.cells = std::move(larger);
    }
    cursors[lane] = reached.cells.data() + (reached.count * width);
  }
  with_width(width, [&, bits = masks.columns.back(), count = masks.count](auto cells) {
    for (size_t row = 0; row < count; ++row) {
      for (Code mask = bits[row]; mask != 0; mask &= mask - 1) {
        Cell*& cursor = cursors[static_cast<size_t>(std::countr_zero(mask))];
        move_row(keys.cells + (row * cells), cursor, cells);
        cursor += cells;
      }
    }
  });
  for (size_t lane = 0; lane < used_lanes_; ++lane)
    lanes[lane].count = static_cast<size_t>(cursors[lane] - lanes[lane].cells.data()) / width;
}

void LaneBatch::fill(Store& slice, const Reached& reached) {
  const RelationLayout& layout = slice.layout();
  const uint32_t key = lanes_.levels ? layout.keys.front() : 0;
  const Column keys{reached.cells.data(), layout.columns[key].wide()};
  Chunk rows = buffer_.prepare(layout.columns, std::min(reached.count, kChunkRows));
  size_t superstep = 0;
  for (size_t first = 0; first < reached.count; first += kChunkRows) {
    rows.count = std::min(reached.count - first, kChunkRows);
    rows.columns[key] = keys.from(first);
    for (size_t row = 0; lanes_.levels && row < rows.count;) {
      while (reached.superstep_ends[superstep] <= first + row) ++superstep;
      const Code level = frame_.context.environment.encode(
          layout.columns[1 - key], lanes_.levels->first + (lanes_.levels->step * superstep));
      const Column levels{rows.columns[1 - key].cells, true};
      for (const size_t end = std::min(reached.superstep_ends[superstep] - first, rows.count); row < end;
           ++row)
        levels.set(row, level);
    }
    slice.add_new(rows);
  }
}

size_t LaneBatch::largest_unit() const {
  size_t rows = 0;
  for (const ReachedByLane& lanes : keys_)
    rows = std::max(rows, std::ranges::max_element(lanes, {}, &Reached::count)->count);
  return rows;
}

void LaneBatch::spread(size_t lane) {
  for (size_t spread = 0; spread < keys_.size(); ++spread) {
    Store& slice = frame_.store({lanes_.spreads[spread].slice});
    slice.clear();
    fill(slice, keys_[spread][lane]);
    slice.touch();
  }
}

}  // namespace gyre
