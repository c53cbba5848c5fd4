#include "runtime/farm/rows.h"

#include "runtime/checkpoint/identity.h"

namespace gyre::farm {

checkpoint::Parts store_rows(const std::filesystem::path& folder, const io::BatchProducer& rows,
                             RowType type) {
  checkpoint::PartWriter writer(folder, type);
  writer.append(rows);
  writer.sync();
  return writer.parts();
}

checkpoint::Parts store_rows(const std::filesystem::path& folder, const BaseRows& rows, RowType type) {
  const auto read = [&](size_t batch, std::vector<Word>& words) {
    const Chunk& chunk = rows[batch]->words.chunk;
    words.clear();
    for (size_t row = 0; row < chunk.count; ++row) {
      for (const Column& column : chunk.columns) words.push_back(column[row]);
    }
    return chunk.count;
  };
  return store_rows(folder, io::BatchProducer{rows.size(), read}, type);
}

BaseRows load_rows(const std::filesystem::path& folder, const checkpoint::Parts& parts, RowType type,
                   Memory& memory) {
  BaseRowsBuilder builder(memory, type.columns.size());
  for_each_batch(checkpoint::read_parts(folder, parts, type),
                 [&](std::span<const Word> words, size_t count) { builder.add(words, count); });
  return builder.finish();
}

void for_each_batch(const io::BatchProducer& rows, const io::BatchConsumer& consume) {
  std::vector<Word> words;
  for (size_t batch = 0; batch < rows.batches; ++batch) {
    const size_t count = rows.read(batch, words);
    if (count == 0 && rows.batches == io::BatchProducer::kUntilEmpty) return;
    consume(words, count);
  }
}

std::string digest_of(const BaseRows& rows, const RowType& type) {
  return checkpoint::digest_of_rows(rows, type, {}).value_or("empty");
}

}  // namespace gyre::farm
