#include "runtime/encoding/results.h"

#include <algorithm>
#include <bit>

#include "runtime/encoding/encoder.h"
#include "runtime/storage/sort.h"

namespace gyre {
namespace {

/// A copy of the rows, packed so that sorting them as integers gives the wanted order.
class SortedCopy {
 public:
  SortedCopy(Store& store, Environment& environment, std::vector<SortKey> order) : environment_(environment) {
    const RelationLayout& layout = store.layout();
    for (const uint32_t column : layout.all_columns()) order.push_back({column, false});
    const RowSource source = store.rows();
    for (const SortKey& key : order) {
      if (std::ranges::count(fields_, key.column, &Field::column) > 0) continue;
      Field& field = fields_.emplace_back(Field{key.column, layout.columns[key.column]});
      if (!environment.ordered(field.layout)) rank_values(field, source);
      field.bits = bits_of(field);
      if (key.descending) field.flip = field.mask();
    }
    place_fields();
    rows_ = Buffer<Cell>(environment.memory, source.rows * width_);
    std::atomic<size_t> filled = 0;
    for_each_chunk(source, [&](const Chunk& chunk) {
      pack(chunk, rows_.data() + (filled.fetch_add(chunk.count) * width_));
    });
    count_ = sort_distinct(rows_.data(), filled, width_, environment);
  }

  [[nodiscard]] size_t count() const { return count_; }

  void read(size_t first, size_t count, std::vector<Word>& words) const {
    words.resize(count * fields_.size());
    for (const Field& field : fields_) {
      for (size_t row = 0; row < count; ++row) {
        const Code cells = load_code(&rows_[((first + row) * width_) + field.offset], field.wide());
        const Code code = ((cells >> field.shift) & field.mask()) ^ field.flip;
        words[(row * fields_.size()) + field.column] =
            field.ranks ? field.ranks->value(code) : environment_.decode(field.layout, code);
      }
    }
  }

 private:
  struct Field {
    uint32_t column = 0;
    ColumnLayout layout;
    Code flip = 0;
    unsigned bits = 0;
    size_t offset = 0;                ///< Of its first cell.
    unsigned shift = 0;               ///< Within that cell, which it may share.
    std::optional<Dictionary> ranks;  ///< Where the codes are not in the order of their values.

    [[nodiscard]] bool wide() const { return bits > kCellBits; }
    [[nodiscard]] Code mask() const { return ~Code{0} >> (64 - bits); }
  };

  static constexpr unsigned kCellBits = 8 * sizeof(Cell);

  [[nodiscard]] unsigned bits_of(const Field& field) const {
    if (!field.ranks && !field.layout.domain) return field.layout.cells() * kCellBits;
    const Dictionary& ids = field.ranks ? *field.ranks : *environment_.dictionaries[*field.layout.domain];
    return std::bit_width(ids.size() | 1U);
  }

  /// The last field takes the lowest bits.
  void place_fields() {
    unsigned used = kCellBits;
    for (size_t position = fields_.size(); position-- > 0;) {
      Field& field = fields_[position];
      const bool shares = used + field.bits <= kCellBits;
      field.offset = shares ? width_ - 1 : width_;
      field.shift = shares ? used : 0;
      width_ = field.offset + (field.wide() ? 2 : 1);
      used = field.shift + field.bits;
    }
  }

  /// The distinct symbols or records of a column, all of which are below `handles`.
  [[nodiscard]] std::vector<Word> values_by_flags(const Field& field, const RowSource& source,
                                                  size_t handles) const {
    const Buffer<uint8_t> seen(environment_.memory, handles);
    for_each_chunk(source, [&](const Chunk& chunk) {
      environment_.cancellation.throw_if_requested();
      for (size_t row = 0; row < chunk.count; ++row) {
        const std::atomic_ref flag(seen[environment_.decode(field.layout, chunk.columns[field.column][row])]);
        if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
      }
    });
    std::vector<Word> values;
    for (Word handle = 0; handle < handles; ++handle) {
      if (seen[handle] != 0) values.push_back(handle);
    }
    return values;
  }

  [[nodiscard]] std::vector<Word> values_by_sorting(const Field& field, const RowSource& source) const {
    const RelationLayout alone = flat_layout({field.layout});
    const Index codes(environment_, alone, {{0}, 0}, project(source, {field.column}));
    std::vector<Word> values;
    for_each_row(codes.rows(), [&](const CodeRow& row) {
      values.push_back(environment_.decode(field.layout, row.front()));
    });
    return values;
  }

  void rank_values(Field& field, const RowSource& source) const {
    constexpr size_t kMostFlagsPerRow = 32;
    const ValuePool& pool = environment_.pool;
    const size_t handles = field.layout.kind == Kind::Symbol ? pool.symbol_count() : pool.record_count() + 1;
    std::vector<Word> values = !is_numeric(field.layout.kind) && handles < kMostFlagsPerRow * source.rows
                                   ? values_by_flags(field, source, handles)
                                   : values_by_sorting(field, source);
    sort_values(values, field.layout, environment_);
    field.ranks.emplace(environment_.memory, values.size()).append(values);
  }

  void pack(const Chunk& chunk, Cell* rows) const {
    environment_.cancellation.throw_if_requested();
    for (const Field& field : fields_) {
      for (size_t row = 0; row < chunk.count; ++row) {
        Code code = chunk.columns[field.column][row];
        if (field.ranks) code = field.ranks->find(environment_.decode(field.layout, code));
        Cell* const cells = rows + (row * width_) + field.offset;
        store_code(cells, field.wide(), *cells | ((code ^ field.flip) << field.shift));
      }
    }
  }

  Environment& environment_;
  std::vector<Field> fields_;
  size_t width_ = 0;
  Buffer<Cell> rows_;
  size_t count_ = 0;
};

}  // namespace

io::BatchProducer decoded(RowSource source, const RelationLayout& layout, const Environment& environment,
                          size_t chunks_per_batch) {
  const size_t batches = (source.chunks + chunks_per_batch - 1) / chunks_per_batch;
  return {batches,
          [=, source = std::move(source), &layout, &environment](size_t batch, std::vector<Word>& words) {
            environment.cancellation.throw_if_requested();
            const size_t arity = layout.arity();
            ChunkBuffer buffer;
            size_t count = 0;
            for (size_t index = batch * chunks_per_batch;
                 index < std::min((batch + 1) * chunks_per_batch, source.chunks); ++index) {
              const Chunk chunk = source.read(index, buffer);
              words.resize((count + chunk.count) * arity);
              for (size_t column = 0; column < arity; ++column) {
                for (size_t row = 0; row < chunk.count; ++row) {
                  words[((count + row) * arity) + column] =
                      environment.decode(layout.columns[column], chunk.columns[column][row]);
                }
              }
              count += chunk.count;
            }
            return count;
          }};
}

Chunk encoded(std::span<const Word> words, size_t count, const std::vector<ColumnLayout>& columns,
              const Environment& environment, ChunkBuffer& buffer) {
  Chunk chunk = buffer.prepare(columns, count);
  for (auto word = words.begin(); chunk.count < count; ++chunk.count) {
    for (size_t column = 0; column < columns.size(); ++column)
      chunk.columns[column].set(chunk.count, environment.encode(columns[column], *word++));
  }
  return chunk;
}

BaseRows base_rows_of(Store& store, Environment& environment) {
  const io::BatchProducer rows = decoded(store.rows(), store.layout(), environment);
  BaseRowsBuilder builder(environment.memory, store.layout().arity());
  std::vector<Word> words;
  for (size_t batch = 0; batch < rows.batches; ++batch) {
    const size_t count = rows.read(batch, words);
    builder.add(words, count);
  }
  return builder.finish();
}

io::BatchProducer ordered_rows(Store& store, Environment& environment, const std::vector<SortKey>& order,
                               std::optional<uint64_t> limit) {
  const RelationLayout& layout = store.layout();
  const auto is_ordered = [&](const ColumnLayout& column) { return environment.ordered(column); };
  if (order.empty() && !limit && std::ranges::all_of(layout.columns, is_ordered)) {
    return decoded(store.sorted_rows(), layout, environment);
  }
  auto copy = std::make_shared<const SortedCopy>(store, environment, order);
  const size_t rows = std::min<uint64_t>(copy->count(), limit.value_or(copy->count()));
  return {(rows + kChunkRows - 1) / kChunkRows,
          [copy = std::move(copy), rows](size_t batch, std::vector<Word>& words) {
            const size_t count = std::min(kChunkRows, rows - (batch * kChunkRows));
            copy->read(batch * kChunkRows, count, words);
            return count;
          }};
}

}  // namespace gyre
