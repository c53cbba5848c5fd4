#include "runtime/exec/for_each.h"

#include <algorithm>

#include "runtime/exec/checkpoints.h"
#include "runtime/exec/encoder.h"
#include "runtime/exec/results.h"

namespace gyre {
namespace {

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
    for_each_shared(each.body, [&](Read read, bool) { parent.store(read); });
    parent.context.progress.units_done = 0;
    parent.context.progress.units = units_.size();
  }

  [[nodiscard]] size_t units() const { return units_.size(); }

  /// Runs units [begin, end), and passes the frame to `consume` after each.
  void run(size_t begin, size_t end, FunctionRef<void(Frame&)> consume) {
    std::unique_ptr<Frame> frame = borrow();
    Partitions alone({frame.get()});
    Executor executor(alone, {});
    isolated([&] {
      for (size_t unit = begin; unit < end; ++unit) {
        frame->unit = units_[unit];
        executor.run(each_.body);
        consume(*frame);
      }
    });
    parent_.context.progress.units_done += end - begin;
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(frame));
  }

  /// The frames ran side by side, so each counts for its share of the time.
  void finish() {
    for_each_shared(each_.body, [&](Read read, bool written) {
      if (written) parent_.store(read).touch();
    });
    const auto frames = static_cast<double>(idle_.size());
    for (const std::unique_ptr<Frame>& frame : idle_) {
      frame->profile.seconds.codegen /= frames;
      for (LoopProfile& loop : frame->profile.loops) loop.seconds /= frames;
      frame->report(parent_.profile);
    }
    parent_.context.progress.units = 0;
    parent_.context.progress.loop = enclosing_loop_;
  }

 private:
  std::unique_ptr<Frame> borrow() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      idle_.push_back(std::make_unique<Frame>(parent_, each_.locals));
      idle_.back()->shows_progress = std::exchange(is_first_frame_, false);
      idle_.back()->serial = units_.size() >= 4 * thread_count();
    }
    std::unique_ptr<Frame> frame = std::move(idle_.back());
    idle_.pop_back();
    return frame;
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

  void for_each_shared(const Ops& ops, SharedVisitor visit) const {
    for (const Op& op : ops) {
      if (const auto* task = std::get_if<Run>(&op.node)) for_each_shared(task->task, visit);
      if (const auto* copy = std::get_if<Copy>(&op.node)) {
        visit_if_shared(copy->source, false, visit);
        visit_if_shared(copy->target, true, visit);
      }
      if (const auto* loop = std::get_if<Loop>(&op.node)) {
        for (const Ops* part : {&loop->seed, &loop->constant_path, &loop->step})
          for_each_shared(*part, visit);
      }
    }
  }

  Frame& parent_;
  const ForEach& each_;
  std::vector<Word> units_;
  uint32_t enclosing_loop_ = parent_.context.progress.loop;
  bool is_first_frame_ = true;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Frame>> idle_;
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

void run_units(Instances& instances, const ForEach& each, size_t first, size_t last,
               const OutputStream& stream) {
  constexpr size_t kBatchesPerThread = 256;
  constexpr size_t kMostStreamedUnits = 16;
  const size_t units = last - first;
  const size_t batch_units = (units / (kBatchesPerThread * thread_count())) + 1;
  if (!each.streamed) {
    parallel_uneven(units, batch_units, [&](size_t begin, size_t end) {
      instances.run(first + begin, first + end, [](Frame&) {});
    });
    return;
  }
  const size_t step = std::min(batch_units, kMostStreamedUnits);
  stream(each.streams_to, {(units + step - 1) / step, [&](size_t batch, std::vector<Word>& words) {
                             words.clear();
                             size_t count = 0;
                             const size_t begin = first + (batch * step);
                             instances.run(begin, std::min(begin + step, last), [&](Frame& unit) {
                               count += append_streamed(unit, *each.streamed, words);
                             });
                             return count;
                           }});
}

}  // namespace

void run_for_each(Frame& frame, const ForEach& each, const OutputStream& stream, Checkpoints* checkpoints) {
  Instances instances(frame, each);
  const auto run = [&](size_t begin, size_t end, const OutputStream& rows) {
    frame.context.progress.units_done = begin;
    run_units(instances, each, begin, end, rows);
  };
  if (checkpoints != nullptr) {
    checkpoints->run_units(instances.units(), run);
  } else {
    run(0, instances.units(), stream);
  }
  instances.finish();
}

}  // namespace gyre
