#include "runtime/checkpoint/transfer.h"

#include "runtime/base/bytes.h"
#include "runtime/checkpoint/format/damaged.h"
#include "runtime/encoding/results.h"

namespace gyre::checkpoint {
namespace {

constexpr size_t kChunksPerBlock = 16;
constexpr size_t kBlocksPerRound = 32;

}  // namespace

std::vector<Store*> Transfer::own_stores(Read source) const {
  const bool replicated =
      context_.schedule.relations[source.relation].placement.kind == Placement::Kind::Replicated;
  std::vector<Store*> stores;
  for (Frame* frame : partitions_.frames()) {
    if (!replicated || frame->partition == 0) stores.push_back(&frame->store(source));
  }
  return stores;
}

uint64_t Transfer::fields(Read source) const {
  uint64_t fields = 0;
  for (Store* store : own_stores(source)) fields += store->row_count() * store->layout().arity();
  return fields;
}

Parts Transfer::save(Read source) const {
  PartWriter writer(folder_.path(), row_type(context_.schedule.relations[source.relation].schema.columns));
  for (Store* store : own_stores(source))
    writer.append(decoded(store->rows(), store->layout(), context_.environment, kChunksPerBlock));
  writer.sync();
  std::string own;
  put(own, writer.parts());
  Parts all;
  for (std::string_view rest : partitions_.cluster().all_gather(own))
    std::ranges::move(take<Parts>(rest), std::back_inserter(all));
  return all;
}

void Transfer::add_values(std::span<const Word> words, size_t count, Store& store) const {
  const std::vector<ColumnLayout>& columns = store.layout().columns;
  ChunkBuffer buffer;
  const Chunk chunk = encoded(words, count, columns, context_.environment, buffer);
  for (size_t column = 0; column < columns.size(); ++column) {
    if (columns[column].domain &&
        std::ranges::count(std::span(chunk.columns[column].cells, count), kNoId) > 0)
      report_damage(folder_.manifest_path(), "it has a value that this job cannot have derived");
  }
  store.add(chunk);
}

void Transfer::restore(const Parts& parts, Read target) const {
  const ScheduledRelation& relation = context_.schedule.relations[target.relation];
  const io::BatchProducer blocks = read_parts(folder_.path(), parts, row_type(relation.schema.columns));
  const Cluster& cluster = partitions_.cluster();
  const size_t round = std::max(kBlocksPerRound, thread_count());
  const size_t step = cluster.sum(round);
  for (size_t first = 0; first < blocks.batches; first += step) {
    FlatStore share(context_.environment, flat_layout(relation.layout.columns));
    parallel_uneven(std::min(step, blocks.batches - first), 1, [&](size_t begin, size_t end) {
      std::vector<Word> words;
      for (size_t block = first + begin; block < first + end; ++block) {
        context_.environment.cancellation.throw_if_requested();
        if (block % cluster.size() != cluster.rank()) continue;
        const size_t count = blocks.read(block, words);
        add_values(words, count, share);
      }
    });
    share.touch();
    partitions_.send(share, target);
  }
}

}  // namespace gyre::checkpoint
