#include "runtime/encoding/base_log.h"

#include <algorithm>

#include "runtime/encoding/results.h"

namespace gyre {
namespace {

/// A log is compared in each run, and a batch takes as much memory as dozens of rows.
constexpr size_t kMostSmallBatches = 128;
constexpr size_t kSmallBatch = 64;

/// The batches from the first on that is known to be a change.
BaseBatches changes_of(const BaseRows& log) {
  const auto is_change = [](const std::shared_ptr<BaseBatch>& batch) {
    return batch->removes || batch->is_squashed;
  };
  return {std::ranges::find_if(log, is_change), log.end()};
}

BaseBatches small_tail_of(const BaseRows& log) {
  const auto ends_tail = [](const std::shared_ptr<BaseBatch>& batch) {
    return batch->is_squashed || batch->words.chunk.count > kSmallBatch;
  };
  return {std::find_if(log.rbegin(), log.rend(), ends_tail).base(), log.end()};
}

/// The rows that no later batch removes, repeats included, and those that some batch removes.
struct Survivors {
  Survivors(BaseBatches batches, Environment& environment) {
    const size_t arity = batches.front()->bits.size();
    removed = Store::create(
        environment,
        set_layout(flat_layout(std::vector<ColumnLayout>(arity, {kUnsignedType, Kind::Unsigned}))));
    BaseRowsBuilder builder(environment.memory, arity);
    // A batch costs time in every run, so the rows of small ones are gathered.
    std::mutex mutex;
    std::vector<Word> gathered;
    size_t gathered_rows = 0;
    const auto keep_survivors = [&](const Chunk& chunk) {
      environment.cancellation.throw_if_requested();
      std::vector<Word> words;
      size_t count = 0;
      CodeRow row;
      for (size_t position = 0; position < chunk.count; ++position) {
        chunk.read_row(position, row);
        if (removed->find(row.data())) continue;
        words.insert(words.end(), row.begin(), row.end());
        ++count;
      }
      if (count >= kChunkRows) return builder.add(words, count);
      const std::lock_guard lock(mutex);
      gathered.insert(gathered.end(), words.begin(), words.end());
      gathered_rows += count;
    };
    for (auto last = batches.rbegin(); last != batches.rend();) {
      const bool removes = (*last)->removes;
      const auto first =
          std::find_if(last, batches.rend(), [&](const auto& own) { return own->removes != removes; });
      const RowSource run = words_of({first.base(), std::exchange(last, first).base()});
      if (removes) removed->add_if(run, [](CodeRow&) { return true; });
      if (!removes) for_each_chunk(run, keep_survivors);
    }
    builder.add(gathered, gathered_rows);
    rows = builder.finish();
  }

  BaseRows rows;
  std::unique_ptr<Store> removed;
};

}  // namespace

RowSource words_of(BaseBatches batches) {
  return {batches.size(), row_count(batches),
          [batches](size_t batch, ChunkBuffer&) { return batches[batch]->words.chunk; }};
}

BaseRows squashed(BaseBatches batches, Environment& environment) {
  Survivors survivors(batches, environment);
  BaseRows rows = as_removals(base_rows_of(*survivors.removed, environment));
  append(rows, std::move(survivors.rows));
  for (const std::shared_ptr<BaseBatch>& batch : rows) batch->is_squashed = true;
  return rows;
}

BaseRows settled(BaseRows log, Environment& environment) {
  return changes_of(log).empty() ? std::move(log) : Survivors(log, environment).rows;
}

bool is_worth_settling(const BaseRows& log) {
  return row_count(changes_of(log)) > kChunkRows + (row_count(log) / 8);
}

bool has_long_tail(const BaseRows& log) { return small_tail_of(log).size() >= kMostSmallBatches; }

BaseRows with_tail_squashed(const BaseRows& log, Environment& environment) {
  BaseBatches tail = small_tail_of(log);
  // Earlier squashed batches join in unless they are much larger, so that there are only ever a few.
  for (size_t rows = row_count(tail); tail.size() < log.size();
       tail = BaseBatches(log).last(tail.size() + 1)) {
    const BaseBatch& earlier = *log[log.size() - tail.size() - 1];
    if (!earlier.is_squashed || earlier.words.chunk.count > 2 * rows) break;
    rows += earlier.words.chunk.count;
  }
  BaseRows shorter(log.begin(), log.end() - std::ssize(tail));
  append(shorter, squashed(tail, environment));
  return shorter;
}

}  // namespace gyre
