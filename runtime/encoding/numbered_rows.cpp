#include "runtime/encoding/numbered_rows.h"

namespace gyre {

BaseRows numbered(const BaseRows& rows, Word first, Word step, Memory& memory) {
  Slabs slabs(memory);
  BaseRows result;
  for (const std::shared_ptr<BaseBatch>& original : rows) {
    BaseBatch& batch = *result.emplace_back(std::make_shared<BaseBatch>(*original));
    Chunk& chunk = batch.words.chunk;
    // The encoder writes into the columns of a batch that nothing else holds, and those of these are shared.
    for (size_t column = 0; column < chunk.columns.size(); ++column) {
      const size_t bytes = chunk.columns[column].bytes(chunk.count);
      void* copy = (batch.words.owners[column] = slabs.allocate(bytes)).get();
      chunk.columns[column].cells = static_cast<Cell*>(std::memcpy(copy, chunk.columns[column].cells, bytes));
    }
    Column numbers{nullptr, true};
    numbers.cells =
        static_cast<Cell*>(batch.words.owners.emplace_back(slabs.allocate(numbers.bytes(chunk.count))).get());
    for (size_t row = 0; row < chunk.count; ++row, first += step) numbers.set(row, first);
    chunk.columns.push_back(numbers);
    batch.bits.push_back(~Word{0});
  }
  return result;
}

}  // namespace gyre
