#include "runtime/encoding/base_rows.h"

#include <algorithm>

namespace gyre {

size_t row_count(std::span<const std::shared_ptr<BaseBatch>> rows) {
  size_t count = 0;
  for (const std::shared_ptr<BaseBatch>& batch : rows) count += batch->words.chunk.count;
  return count;
}

BaseRows as_removals(BaseRows rows) {
  for (const std::shared_ptr<BaseBatch>& batch : rows) batch->removes = true;
  return rows;
}

void BaseRowsBuilder::add(std::span<const Word> words, size_t count) {
  constexpr size_t kMostRows = size_t{1} << 16U;
  const size_t arity = arity_;
  for (size_t first = 0; first < count; first += kMostRows) {
    const size_t rows = std::min(kMostRows, count - first);
    auto batch = std::make_shared<BaseBatch>();
    batch->words.chunk.count = rows;
    for (size_t position = 0; position < arity; ++position) {
      const Word* in = &words[(first * arity) + position];
      Word bits = 0;
      for (size_t row = 0; row < rows; ++row) bits |= in[row * arity];
      Column column{nullptr, bits > kNoId};
      column.cells =
          static_cast<Cell*>(batch->words.owners.emplace_back(slabs_.allocate(column.bytes(rows))).get());
      for (size_t row = 0; row < rows; ++row) column.set(row, in[row * arity]);
      batch->words.chunk.columns.push_back(column);
      batch->bits.push_back(bits);
    }
    const std::lock_guard lock(mutex_);
    batches_.push_back(std::move(batch));
  }
}

}  // namespace gyre
