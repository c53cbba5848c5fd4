#include "runtime/farm/merge.h"

#include "runtime/encoding/results.h"
#include "runtime/encoding/run_merger.h"
#include "runtime/farm/rows.h"

namespace gyre::farm {
namespace {

io::BatchProducer merged(const std::filesystem::path& folder, std::span<const checkpoint::Part> runs,
                         const OutputDirective& output, RowType type, const Cancellation& cancellation) {
  std::vector<io::BatchProducer> blocks;
  for (const checkpoint::Part& run : runs) blocks.push_back(checkpoint::read_parts(folder, {run}, type));
  return {io::BatchProducer::kUntilEmpty,
          [blocks, type, &cancellation, next = std::vector<size_t>(),
           merger = RunMerger(runs.size(), type.columns.size(), output.order, output.limit)](
              size_t batch, std::vector<Word>& words) mutable {
            const auto refill = [&](size_t run) {
              if (next[run] < blocks[run].batches)
                merger.runs[run].rows = blocks[run].read(next[run]++, merger.runs[run].words);
            };
            cancellation.throw_if_requested();
            if (batch == 0) {
              next.assign(blocks.size(), 0);
              merger.rewind(type, refill);
            }
            return merger.read(type, words, refill);
          }};
}

}  // namespace

io::BatchProducer merge_runs(const std::filesystem::path& folder, checkpoint::Parts runs,
                             const OutputDirective& output, RowType type, const Cancellation& cancellation) {
  constexpr size_t kMostRuns = 128;
  size_t done = 0;
  while (runs.size() - done > kMostRuns) {
    const size_t some = std::min(kMostRuns, runs.size() - done - kMostRuns + 1);
    const io::BatchProducer rows =
        merged(folder, std::span(runs).subspan(done, some), output, type, cancellation);
    checkpoint::PartWriter writer(folder, type);
    for (size_t batch = 0, count = 1; count > 0; ++batch)
      writer.append({1, [&](size_t, std::vector<Word>& words) { return count = rows.read(batch, words); }});
    std::ranges::move(writer.parts(), std::back_inserter(runs));
    done += some;
  }
  return merged(folder, std::span(runs).subspan(done), output, type, cancellation);
}

Reducer::Reducer(const std::optional<Keep>& keep, RowType type, const Cancellation& cancellation)
    : environment_(type.pool, cancellation) {
  environment_.types = type.types;
  RelationLayout layout = flat_layout(plain_columns(type.columns, type.types));
  layout.storage = Storage::Table;
  if (keep) layout.merge_by(*keep);
  store_ = Store::create(environment_, layout);
}

void Reducer::add(const io::BatchProducer& rows) {
  for_each_batch(rows, [&](std::span<const Word> words, size_t count) {
    ChunkBuffer buffer;
    store_->add(encoded(words, count, store_->layout().columns, environment_, buffer));
  });
  store_->touch();
}

BaseRows Reducer::take() {
  BaseRows rows = base_rows_of(*store_, environment_);
  store_->clear();
  return rows;
}

}  // namespace gyre::farm
