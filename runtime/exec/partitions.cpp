#include "runtime/exec/partitions.h"

#include "runtime/base/lists.h"
#include "runtime/cluster/values.h"
#include "runtime/encoding/encoder.h"
#include "runtime/storage/summary.h"

namespace gyre {
namespace {

/// A store's rows in pieces, each of which is read once.
class Pieces {
 public:
  /// With `consumes`, appended rows are freed as they are read.
  Pieces(Store& store, bool consumes) {
    if (auto* flat = dynamic_cast<FlatStore*>(&store); flat != nullptr && consumes)
      segments_ = flat->take_segments();
    if (segments_.empty()) rows_ = store.rows();
  }

  [[nodiscard]] size_t count() const { return segments_.size() + rows_.chunks; }

  void read(size_t piece, FunctionRef<void(const Chunk&)> visit) {
    ChunkBuffer buffer;
    visit(segments_.empty() ? rows_.read(piece, buffer) : std::exchange(segments_[piece], {}).chunk);
  }

 private:
  std::vector<Segment> segments_;
  RowSource rows_;
};

/// The partial results of all processes, by rank, so that each adds up floats in the same order.
std::vector<Accumulator> gather_folds(const Accumulator& own, const FoldSink& fold, const Cluster& cluster,
                                      const Environment& environment) {
  const auto holds_value = [&](const Accumulator& part) {
    return part.count > 0 && (fold.kind == FoldKind::Min || fold.kind == FoldKind::Max);
  };
  std::string bytes;
  put(bytes, own);
  if (holds_value(own)) put_values(bytes, {&own.low, 1}, fold.type, environment.types, environment.pool);
  std::vector<Accumulator> parts;
  for (std::string_view rest : cluster.all_gather(bytes)) {
    Accumulator& part = parts.emplace_back(take<Accumulator>(rest));
    if (holds_value(part))
      part.low = take_values(rest, fold.type, environment.types, environment.pool).front();
  }
  return parts;
}

}  // namespace

uint64_t Partitions::sum(FunctionRef<uint64_t(Frame&)> measure) const {
  uint64_t total = 0;
  for (Frame* frame : frames_) total += measure(*frame);
  return cluster_.sum(total);
}

uint64_t Partitions::total(RelationId relation, FunctionRef<uint64_t(Frame&)> measure) const {
  return sum(measure) / (scheduled(relation).placement.kind == Placement::Kind::Replicated ? count() : 1);
}

void Partitions::combine_folds(TaskId prelude) const {
  const RunContext& context = first().context;
  const auto& fold = std::get<FoldSink>(context.schedule.tasks[prelude].sink);
  Accumulator own;
  for (Frame* frame : frames_) combine(own, frame->tasks[prelude].partial, fold, context.environment);
  Accumulator total;
  for (const Accumulator& part : gather_folds(own, fold, cluster_, context.environment))
    combine(total, part, fold, context.environment);
  for (Frame* frame : frames_) frame->tasks[prelude].fold = total;
}

void Partitions::add_owned(const Frame& frame, Store& source, RelationId placed, Store& target) {
  router_.prepare(scheduled(placed));
  for_each_chunk(source.rows(), [&](const Chunk& chunk) {
    frame.context.environment.cancellation.throw_if_requested();
    router_.route(chunk, scheduled(placed), [&](uint32_t partition, const Chunk& part) {
      if (partition == frame.partition) target.add(part);
    });
  });
  target.touch();
}

void Partitions::send(const Frame& sender, Store& source, Read target, bool consumes) {
  const ScheduledRelation& placed = scheduled(target.relation);
  router_.prepare(placed);
  const std::vector stores = mapped(frames_, [&](Frame* frame) { return &frame->store(target); });
  Pieces pieces(source, consumes);
  Shuffle shuffle(cluster_, sender.context.environment, placed.layout.columns, peers_);
  std::atomic<uint64_t> moved = 0;
  const auto deliver = [&](uint32_t partition, const Chunk& part) {
    if (partition != sender.partition) moved += part.count;
    cluster_.size() > 1 ? shuffle.put(partition, part) : stores[partition]->add(part);
  };
  shuffle.run(
      pieces.count(),
      [&](size_t piece) {
        pieces.read(piece, [&](const Chunk& chunk) { router_.route(chunk, placed, deliver); });
      },
      [&](uint32_t, const Chunk& rows) { stores.front()->add(rows); });
  for (Store* store : stores) store->touch();
  first().profile.rows_moved += moved;
  first().profile.bytes_sent += shuffle.bytes_sent();
}

void Partitions::send(Store& source, Read target) { send(first(), source, target, false); }

void Partitions::exchange(const Exchange& exchange) {
  for (Frame* frame : frames_) {
    Store& source = frame->store(exchange.source);
    if (scheduled(exchange.source.relation).placement.kind == Placement::Kind::Replicated) {
      add_owned(*frame, source, exchange.target.relation, frame->store(exchange.target));
    } else {
      send(*frame, source, exchange.target, exchange.consumes);
    }
    if (exchange.consumes) source.clear();
  }
}

void Partitions::keep_owned(RelationId relation) {
  for (Frame* frame : frames_) {
    std::unique_ptr<Store> owned = Store::create(frame->context.environment, scheduled(relation).layout);
    add_owned(*frame, frame->store({relation}), relation, *owned);
    frame->slot({relation}) = std::move(owned);
  }
}

/// Each value goes to its owner first, so that only one process passes it on to all.
void Partitions::unite_values(std::vector<Word>& values, const ColumnLayout& column) {
  if (cluster_.size() == 1) return;
  Environment& environment = first().context.environment;
  const ScheduledRelation by_value{.layout = flat_layout({{column.type, column.kind, {}}}),
                                   .placement = {Placement::Kind::Hashed}};
  for (const ScheduledRelation& target : {by_value, ScheduledRelation{.layout = by_value.layout}}) {
    Shuffle shuffle(cluster_, environment, target.layout.columns, peers_);
    std::vector<Word> received;
    std::mutex mutex;
    const auto put_piece = [&](size_t piece) {
      ChunkBuffer buffer;
      Chunk chunk = buffer.prepare(target.layout.columns, kChunkRows);
      for (size_t next = piece * kChunkRows; next < values.size() && chunk.count < kChunkRows; ++next)
        chunk.append_row(&values[next]);
      router_.route(chunk, target, [&](uint32_t rank, const Chunk& part) { shuffle.put(rank, part); });
    };
    shuffle.run((values.size() + kChunkRows - 1) / kChunkRows, put_piece, [&](uint32_t, const Chunk& rows) {
      const std::lock_guard lock(mutex);
      for (size_t row = 0; row < rows.count; ++row) received.push_back(rows.columns.front()[row]);
    });
    first().profile.bytes_sent += shuffle.bytes_sent();
    values = std::move(received);
    sort_values(values, column, environment);
  }
}

}  // namespace gyre
