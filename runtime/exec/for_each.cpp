#include "runtime/exec/for_each.h"

#include <algorithm>
#include <deque>

#include "runtime/encoding/encoder.h"
#include "runtime/encoding/results.h"
#include "runtime/exec/checkpoints.h"
#include "runtime/exec/lane_batch.h"

namespace gyre {
namespace {

/// How many rows the units of one batch of lanes may have between them. Streamed rows wait as whole words,
/// and several batches at a time.
constexpr size_t kMostBatchRows = size_t{1} << 25U;
constexpr size_t kMostStreamedBatchRows = size_t{1} << 21U;

/// Without ids, each may also take an entry in three hash tables.
constexpr size_t kMostHashedBatchRows = size_t{1} << 19U;

/// What one thread needs to run units.
struct Instance {
  Instance(const Frame& parent, const ForEach& each) : frame(parent, each.locals) {
    if (each.lanes) batch.emplace(frame, *each.lanes);
  }

  Frame frame;
  std::optional<LaneBatch> batch;
  size_t tried_lanes = 1;  ///< For keys without ids: how many lanes its units so far have shown to be safe.
};

class Instances {
 public:
  Instances(Frame& parent, const ForEach& each) : parent_(parent), each_(each) {
    Environment& environment = parent.context.environment;
    Store& store = parent.store({each.units});
    const ColumnLayout& column = store.layout().columns.front();
    for_each_row(store.rows(),
                 [&](const CodeRow& row) { units_.push_back(environment.decode(column, row.front())); });
    sort_values(units_, column, environment);
    // Frames create their stores on demand, which several of them must not do for one relation.
    for_each_shared([&](Read read, bool) { parent.store(read); });
    if (each.lanes) count_lanes();
    parent.context.progress.units_done = 0;
    parent.context.progress.units = units_.size();
  }

  [[nodiscard]] size_t units() const { return units_.size(); }

  /// This partition's part of the units [begin, end), which are dealt out a batch of lanes at a time.
  [[nodiscard]] std::vector<Word> own_units(size_t begin, size_t end) const {
    std::vector<Word> own;
    for (size_t unit = begin; unit < end; ++unit) {
      if (unit / lanes_ % parent_.context.schedule.partitions == parent_.partition)
        own.push_back(units_[unit]);
    }
    return own;
  }

  /// How many units run at once on one frame.
  [[nodiscard]] size_t lanes() const { return lanes_; }

  /// Passes the frame to `consume` after each unit.
  void run(std::span<const Word> all, FunctionRef<void(Frame&)> consume) {
    Instance* const instance = borrow();
    Frame& frame = instance->frame;
    Partitions alone({&frame});
    Executor executor(alone, {});
    isolated([&] {
      for (size_t first = 0; first < all.size();) {
        const std::span units =
            all.subspan(first, std::min(has_ids_ ? lanes_ : instance->tried_lanes, all.size() - first));
        if (instance->batch) compute_lanes(*instance, units, executor);
        for (size_t lane = 0; lane < units.size(); ++lane, ++first) {
          if (instance->batch) instance->batch->spread(lane);
          frame.unit = units[lane];
          executor.run(each_.body);
          consume(frame);
        }
      }
    });
    parent_.context.progress.units_done += all.size();
    const std::lock_guard lock(mutex_);
    idle_.push_back(instance);
  }

  /// Lets others read what the units have collected so far.
  void publish() {
    for_each_shared([&](Read read, bool written) {
      if (written) parent_.store(read).touch();
    });
  }

  /// The frames ran side by side, so each counts for its share of the time.
  void report() {
    const auto frames = static_cast<double>(all_.size());
    for (const std::unique_ptr<Instance>& instance : all_) {
      Frame& frame = instance->frame;
      frame.profile.seconds.codegen /= frames;
      for (LoopProfile& loop : frame.profile.loops) loop.seconds /= frames;
      frame.report(parent_.profile);
    }
  }

  void finish() {
    report();
    parent_.context.progress.units = 0;
    parent_.context.progress.loop = enclosing_loop_;
  }

 private:
  /// A unit has at most a row for each id.
  void count_lanes() {
    const RunContext& context = parent_.context;
    size_t unit_rows = 1;
    for (const Lanes::Spread& spread : each_.lanes->spreads) {
      const std::optional<DomainId> ids =
          context.schedule.relations[spread.masks].layout.columns.front().domain;
      unit_rows += ids ? context.environment.dictionaries[*ids]->size() : 0;
      has_ids_ &= ids.has_value();
    }
    lanes_ = std::clamp<size_t>((each_.streamed ? kMostStreamedBatchRows : kMostBatchRows) / unit_rows, 1,
                                LaneBatch::kMostLanes);
  }

  void compute_lanes(Instance& instance, std::span<const Word> units, Executor& executor) const {
    instance.batch->compute(units, executor);
    const size_t fitting = kMostHashedBatchRows / (instance.batch->largest_unit() + 1);
    instance.tried_lanes = std::clamp<size_t>(fitting, 1, std::min(lanes_, 4 * instance.tried_lanes));
  }

  Instance* borrow() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      idle_.push_back(all_.emplace_back(std::make_unique<Instance>(parent_, each_)).get());
      idle_.back()->frame.serial =
          units_.size() / parent_.context.schedule.partitions >= (each_.lanes ? lanes_ : 4) * thread_count();
      idle_.back()->frame.shows_progress = std::exchange(is_first_frame_, false);
    }
    Instance* const instance = idle_.back();
    idle_.pop_back();
    return instance;
  }

  using SharedVisitor = FunctionRef<void(Read, bool written)>;

  void visit_if_shared(Read read, bool written, SharedVisitor visit) const {
    if (std::ranges::count(each_.locals, read.relation) == 0) visit(read, written);
  }

  void for_each_shared(TaskId id, SharedVisitor visit) const {
    const Task& task = parent_.context.schedule.tasks[id];
    for (const Read read : task.reads) visit_if_shared(read, false, visit);
    if (const auto* merge = std::get_if<MergeSink>(&task.sink)) visit_if_shared(merge->target, true, visit);
    for (const TaskId prelude : task.preludes) for_each_shared(prelude, visit);
  }

  void for_each_shared(SharedVisitor visit) const {
    const auto visit_op = [&](const Op& op) {
      if (const auto* task = std::get_if<Run>(&op.node)) for_each_shared(task->task, visit);
      if (const auto* copy = std::get_if<Copy>(&op.node)) {
        visit_if_shared(copy->source, false, visit);
        visit_if_shared(copy->target, true, visit);
      }
    };
    if (each_.lanes) for_each_op(each_.lanes->fixpoint, visit_op);
    for_each_op(each_.body, visit_op);
  }

  Frame& parent_;
  const ForEach& each_;
  std::vector<Word> units_;
  uint32_t enclosing_loop_ = parent_.context.progress.loop;
  bool is_first_frame_ = true;
  size_t lanes_ = 1;
  bool has_ids_ = true;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Instance>> all_;
  std::vector<Instance*> idle_;
};

/// Appends the rows of a local in order, each after the unit.
size_t append_streamed(Frame& frame, RelationId local, std::vector<Word>& words) {
  const io::BatchProducer rows =
      ordered_rows(frame.store({local}), frame.context.environment, {}, std::nullopt);
  const size_t arity = frame.context.schedule.relations[local].layout.arity();
  std::vector<Word> batch;
  size_t total = 0;
  for (size_t index = 0; index < rows.batches; ++index) {
    const size_t count = rows.read(index, batch);
    for (size_t row = 0; row < count; ++row) {
      words.push_back(frame.unit);
      for (size_t column = 0; column < arity; ++column) words.push_back(batch[(row * arity) + column]);
    }
    total += count;
  }
  return total;
}

void run_units(Instances& instances, const ForEach& each, std::span<const Word> own,
               const OutputStream& stream) {
  constexpr size_t kBatchesPerThread = 256;
  constexpr size_t kMostStreamedUnits = 16;
  const size_t units = own.size();
  const size_t lanes = instances.lanes();
  size_t step = lanes * ((units / (lanes * kBatchesPerThread * thread_count())) + 1);
  if (each.streamed) step = std::min(step, each.lanes ? lanes : kMostStreamedUnits);
  const size_t batches = (units + step - 1) / step;
  const auto run_batch = [&](size_t batch, FunctionRef<void(Frame&)> consume) {
    instances.run(own.subspan(batch * step, std::min(step, units - (batch * step))), consume);
  };
  if (!each.streamed) {
    parallel_uneven(batches, 1, [&](size_t batch, size_t) { run_batch(batch, [](Frame&) {}); });
    return;
  }
  stream(each.streams_to,
         {batches, [&](size_t batch, std::vector<Word>& words) {
            words.clear();
            size_t count = 0;
            run_batch(batch, [&](Frame& unit) { count += append_streamed(unit, *each.streamed, words); });
            return count;
          }});
}

}  // namespace

void run_for_each(Executor& executor, const ForEach& each, const OutputStream& stream) {
  std::deque<Instances> all;
  for (Frame* frame : executor.partitions().frames()) all.emplace_back(*frame, each);
  const auto run = [&](size_t begin, size_t end, const OutputStream& rows) {
    executor.partitions().first().context.progress.units_done = begin;
    for (Instances& instances : all) {
      run_units(instances, each, instances.own_units(begin, end), rows);
      instances.publish();
    }
    executor.run(each.gather);
  };
  try {
    if (executor.checkpoints() != nullptr) {
      executor.checkpoints()->run_units(all.front().units(), all.front().lanes(), run);
    } else {
      run(0, all.front().units(), stream);
    }
  } catch (...) {
    for (Instances& instances : all) instances.report();
    throw;
  }
  for (Instances& instances : all) instances.finish();
}

}  // namespace gyre
