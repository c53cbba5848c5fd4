// Rows in transit between stores and pipelines: a few thousand at a time, column by column.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/schedule/layout.h"
#include "runtime/storage/parallel.h"

namespace gyre {

/// How many rows a chunk usually has.
constexpr size_t kChunkRows = 4096;

template <class T>
using PerColumn = boost::container::small_vector<T, 6>;

/// The further column of a Table's entries.
constexpr ColumnLayout kMaskColumn{.kind = Kind::Symbol};

/// The codes of one row, by column.
using CodeRow = PerColumn<Code>;

inline Code load_code(const Cell* cells, bool wide) {
  if (!wide) return *cells;
  Code code = 0;
  std::memcpy(&code, cells, sizeof code);
  return code;
}

inline void store_code(Cell* cells, bool wide, Code code) {
  if (wide) {
    std::memcpy(cells, &code, sizeof code);
  } else {
    *cells = static_cast<Cell>(code);
  }
}

struct Column {
  Cell* cells = nullptr;
  bool wide = false;

  Code operator[](size_t row) const { return wide ? load_code(cells + (2 * row), true) : cells[row]; }
  void set(size_t row, Code code) const { store_code(cells + (wide ? 2 * row : row), wide, code); }
  [[nodiscard]] Column from(size_t row) const { return {cells + (wide ? 2 * row : row), wide}; }
  [[nodiscard]] size_t bytes(size_t rows) const { return rows * (wide ? sizeof(Code) : sizeof(Cell)); }
};

/// Borrows its columns.
struct Chunk {
  size_t count = 0;
  PerColumn<Column> columns;

  void read_row(size_t row, CodeRow& codes) const {
    codes.resize(columns.size());
    for (size_t column = 0; column < columns.size(); ++column) codes[column] = columns[column][row];
  }

  void append_row(const Code* codes) {
    for (size_t column = 0; column < columns.size(); ++column) columns[column].set(count, codes[column]);
    ++count;
  }
};

/// Room for one chunk at a time.
class ChunkBuffer {
 public:
  /// An empty chunk with room for `rows` rows. It replaces the previous one.
  Chunk prepare(std::span<const ColumnLayout> columns, size_t rows) {
    const size_t even_rows = rows + (rows % 2);
    size_t cells = 0;
    for (const ColumnLayout& column : columns) cells += column.cells() * even_rows;
    if (cells > capacity_) {
      cells_ =
          std::make_unique_for_overwrite<Cell[]>(cells);  // NOLINT(*-avoid-c-arrays): left uninitialised.
      capacity_ = cells;
    }
    Chunk chunk;
    Cell* next = cells_.get();
    for (const ColumnLayout& column : columns) {
      chunk.columns.push_back({next, column.wide()});
      next += column.cells() * even_rows;
    }
    return chunk;
  }

 private:
  std::unique_ptr<Cell[]> cells_;  // NOLINT(*-avoid-c-arrays)
  size_t capacity_ = 0;
};

/// Rows that can be read in chunks, from several threads at once, while their store does not change.
struct RowSource {
  size_t chunks = 0;
  size_t rows = 0;  ///< At least as many as the chunks have.
  std::function<Chunk(size_t chunk, ChunkBuffer& buffer)> read;
  /// If set, the reader has the last use of the rows, and calls this for each chunk that it is done with.
  std::function<void(size_t chunk)> release;
};

/// Visits the chunks in parallel, and releases them.
inline void for_each_chunk(const RowSource& source, FunctionRef<void(const Chunk&)> visit) {
  parallel_ranges(source.chunks, source.rows <= 2 * kChunkRows ? source.chunks : 1,
                  [&](size_t begin, size_t end) {
                    ChunkBuffer buffer;
                    for (size_t chunk = begin; chunk < end; ++chunk) {
                      visit(source.read(chunk, buffer));
                      if (source.release) source.release(chunk);
                    }
                  });
}

/// Visits the rows in order, on the calling thread.
inline void for_each_row(const RowSource& source, FunctionRef<void(const CodeRow&)> visit) {
  ChunkBuffer buffer;
  CodeRow codes;
  for (size_t index = 0; index < source.chunks; ++index) {
    const Chunk chunk = source.read(index, buffer);
    for (size_t row = 0; row < chunk.count; ++row) {
      chunk.read_row(row, codes);
      visit(codes);
    }
  }
}

/// Column `i` of the result is `columns[i]` of the source.
inline RowSource project(RowSource source, Columns columns) {
  source.read = [read = std::move(source.read), columns = std::move(columns)](size_t index,
                                                                              ChunkBuffer& buffer) {
    const Chunk whole = read(index, buffer);
    Chunk part{whole.count, {}};
    for (const uint32_t column : columns) part.columns.push_back(whole.columns[column]);
    return part;
  };
  return source;
}

}  // namespace gyre
