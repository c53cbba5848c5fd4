#include "runtime/exec/partitions.h"

#include "runtime/exec/worker.h"

namespace gyre {

uint64_t Partitions::sum(FunctionRef<uint64_t(Frame&)> measure) const {
  uint64_t total = 0;
  for (Frame* frame : frames_) total += measure(*frame);
  return total;
}

uint64_t Partitions::total(RelationId relation, FunctionRef<uint64_t(Frame&)> measure) const {
  const bool replicated =
      first().context.schedule.relations[relation].placement.kind == Placement::Kind::Replicated;
  return sum(measure) / (replicated ? count() : 1);
}

void Partitions::combine_folds(TaskId prelude) const {
  const RunContext& context = first().context;
  Accumulator total;
  for (Frame* frame : frames_) {
    combine(total, frame->tasks[prelude].partial, std::get<FoldSink>(context.schedule.tasks[prelude].sink),
            context.environment);
  }
  for (Frame* frame : frames_) frame->tasks[prelude].fold = total;
}

uint32_t Partitions::owner_of(const ColumnLayout& column, Word value) const {
  // Handles differ between processes, so symbols and records go by their contents.
  if (!is_numeric(column.kind))
    value = first().context.functions.apply(Operation::Hash, column.type, {&value, 1}).value();
  return static_cast<uint32_t>((mix(mix(0, value, true), 0, true) >> 32U) * count() >> 32U);
}

void Partitions::prepare_owners(const ColumnLayout& column) {
  if (!column.domain || owners_by_id_.contains(*column.domain)) return;
  const Dictionary& dictionary = *first().context.environment.dictionaries[*column.domain];
  std::vector<uint32_t>& owners = owners_by_id_[*column.domain];
  owners.resize(dictionary.size());
  parallel_ranges(owners.size(), kChunkRows, [&](size_t begin, size_t end) {
    for (size_t id = begin; id < end; ++id) owners[id] = owner_of(column, dictionary.value(id));
  });
}

void Partitions::find_owners(const ColumnLayout& column, Column codes, size_t count,
                             std::vector<uint32_t>& owners) {
  owners.resize(count);
  if (column.domain) {
    const uint32_t* by_id = owners_by_id_.at(*column.domain).data();
    for (size_t row = 0; row < count; ++row) owners[row] = by_id[codes.cells[row]];
  } else {
    for (size_t row = 0; row < count; ++row)
      owners[row] = owner_of(column, from_sortable(column.kind, codes[row]));
  }
}

void Partitions::route(const Chunk& chunk, const ScheduledRelation& target,
                       FunctionRef<void(size_t, const Chunk&)> deliver) {
  if (target.placement.kind == Placement::Kind::Replicated) {
    for (size_t partition = 0; partition < count(); ++partition) deliver(partition, chunk);
    return;
  }
  std::vector<uint32_t> positions;
  find_owners(target.layout.columns[target.placement.column], chunk.columns[target.placement.column],
              chunk.count, positions);
  std::vector<uint32_t> ends(count());
  for (const uint32_t owner : positions) ++ends[owner];
  uint32_t next = 0;
  for (uint32_t& end : ends) next += std::exchange(end, next);
  for (uint32_t& position : positions) position = ends[position]++;
  ChunkBuffer buffer;
  const Chunk grouped = buffer.prepare(target.layout.columns, chunk.count);
  for (size_t column = 0; column < chunk.columns.size(); ++column) {
    const Column from = chunk.columns[column];
    const Column to = grouped.columns[column];
    for (size_t row = 0; row < chunk.count; ++row) to.set(positions[row], from[row]);
  }
  for (size_t partition = 0, begin = 0; partition < count(); begin = ends[partition++]) {
    Chunk part{ends[partition] - begin, {}};
    for (const Column& column : grouped.columns) part.columns.push_back(column.from(begin));
    if (part.count > 0) deliver(partition, part);
  }
}

void Partitions::exchange(const Exchange& exchange) {
  const RunContext& context = first().context;
  const ScheduledRelation& target = context.schedule.relations[exchange.target.relation];
  if (target.placement.kind == Placement::Kind::Hashed)
    prepare_owners(target.layout.columns[target.placement.column]);
  // Every partition has all of a replicated source, and need only keep its own share.
  const bool moves =
      context.schedule.relations[exchange.source.relation].placement.kind != Placement::Kind::Replicated;
  std::vector<Store*> targets;
  targets.reserve(frames_.size());
  for (Frame* frame : frames_) targets.push_back(&frame->store(exchange.target));
  std::atomic<uint64_t> moved = 0;
  for (Frame* frame : frames_) {
    for_each_chunk(frame->store(exchange.source).rows(), [&](const Chunk& chunk) {
      context.environment.cancellation.throw_if_requested();
      route(chunk, target, [&](size_t partition, const Chunk& part) {
        const bool stays = partition == frame->partition;
        if (stays || moves) targets[partition]->add(part);
        if (!stays && moves) moved += part.count;
      });
    });
  }
  for (Store* store : targets) store->touch();
  first().profile.rows_moved += moved;
}

void Partitions::keep_owned(RelationId relation) {
  const RunContext& context = first().context;
  const ScheduledRelation& scheduled = context.schedule.relations[relation];
  prepare_owners(scheduled.layout.columns[scheduled.placement.column]);
  for (Frame* frame : frames_) {
    std::unique_ptr<Store> owned = Store::create(context.environment, scheduled.layout);
    for_each_chunk(frame->store({relation}).rows(), [&](const Chunk& chunk) {
      route(chunk, scheduled, [&](size_t partition, const Chunk& part) {
        if (partition == frame->partition) owned->add(part);
      });
    });
    owned->touch();
    frame->slot({relation}) = std::move(owned);
  }
}

}  // namespace gyre
