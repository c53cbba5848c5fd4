#include "runtime/exec/task_run.h"

#include <algorithm>
#include <bit>

#include "runtime/base/overloaded.h"
#include "runtime/storage/table_store.h"

namespace gyre {
namespace {

// Optimizing a pipeline takes some milliseconds, and makes it two or three times as fast.
constexpr double kHotCost = 8e6;
constexpr double kHotSeconds = 0.012;
constexpr double kCompileCost = 2e6;
constexpr double kHotCompileCost = 8e6;

// Less work than this is done before another thread would have woken up.
constexpr double kMorselCost = 30'000;

constexpr uint64_t kLongLoop = 16'384;
constexpr uint64_t kLongLoopOfFewRows = 8;

Word address_of(const void* view) { return reinterpret_cast<uintptr_t>(view); }

}  // namespace

bool is_idle(Frame& frame, const Task& task) {
  const auto is_empty = [&](Read read) { return frame.store(read).row_count() == 0; };
  const auto is_all_new = [&](RelationId relation) {
    return frame.store({relation}).row_count() == frame.store({relation, Version::Working}).row_count();
  };
  return std::ranges::any_of(task.required, is_empty) || std::ranges::any_of(task.covered_by, is_all_new);
}

void compile_ahead(Frame& frame, std::span<const Op> ops) {
  if (frame.is_unit || thread_count() == 1) return;
  const IdVector<TaskId, Task>& tasks = frame.context.schedule.tasks;
  PerColumn<TaskId> first_runs;
  for (const Op& op : ops) {
    const TaskId task = std::get<Run>(op.node).task;
    if (frame.tasks[task].runs == 0 && !is_idle(frame, tasks[task])) first_runs.push_back(task);
  }
  if (first_runs.size() < 2) return;
  const Stopwatch compiling;
  std::vector<std::pair<const Pipeline*, bool>> chosen;
  frame.planning_runs = 1;
  for (const TaskId task : first_runs) {
    const Pipeline& pipeline = frame.context.pipelines.choose(task, frame);
    chosen.emplace_back(&pipeline, estimate(pipeline.cost, frame).cost > kHotCost);
  }
  parallel_uneven(chosen.size(), 1, [&](size_t position, size_t) {
    frame.context.environment.cancellation.throw_if_requested();
    frame.context.pipelines.compile(first_runs[position], *chosen[position].first, chosen[position].second);
  });
  frame.profile.seconds.codegen += compiling.seconds();
}

std::vector<TaskId> suspects_of_preludes(const Frame& frame, TaskId task) {
  std::vector<TaskId> suspects;
  for (const TaskId prelude : frame.context.schedule.tasks[task].preludes) {
    std::ranges::copy(frame.tasks[prelude].suspects, std::back_inserter(suspects));
    std::ranges::copy(suspects_of_preludes(frame, prelude), std::back_inserter(suspects));
  }
  return suspects;
}

TaskRun::TaskRun(Frame& frame, TaskId task)
    : frame_(frame), id_(task), task_(frame.context.schedule.tasks[task]), chosen_(choose()) {
  if (frame.shows_progress) frame.context.progress.task.store(task.index, std::memory_order_relaxed);
  use_ = &frame.tasks[task].uses[chosen_.pipeline];
  code_ = use_->compiled;
  const bool hot = chosen_.estimate.cost > kHotCost || use_->profile.seconds > kHotSeconds;
  if (use_->compiled == nullptr || (hot && !use_->compiled->optimized)) compile(hot);
  for (const Resource& resource : use_->compiled->resources) slots_.push_back(resolve(resource));
  const auto& relations = frame.context.schedule.relations;
  if (const auto* merge = std::get_if<MergeSink>(&task_.sink)) {
    appended_columns_ = relations[merge->target.relation].layout.columns;
  } else if (const auto* microstep = std::get_if<MicrostepSink>(&task_.sink)) {
    appended_columns_ = relations[microstep->relation].layout.columns;
  }
  if (!frame.serial && thread_count() > 1) split_above_ = kLongLoop;
  expected_rows_ = chosen_.estimate.rows;
  frame_.profile.seconds.codegen += std::exchange(compile_seconds_, 0);
  running_ = {};
}

TaskRun::~TaskRun() {
  frame_.profile.seconds.codegen += compile_seconds_;
  ++use_->profile.runs;
  use_->profile.seconds += running_.seconds() - compile_seconds_;
  use_->profile.estimated_rows += expected_rows_;
  use_->profile.rows += derived_;
}

ChosenPipeline TaskRun::assess(const Pipeline& pipeline) {
  const double driver_rows = pipeline.driver ? std::max(frame_.rows(pipeline.driver->read), 1.0) : 1;
  return {&pipeline, driver_rows, estimate(pipeline.cost, frame_)};
}

PipelineChoice TaskRun::plan(const TaskState& state) {
  const Stopwatch planning;
  frame_.planning_runs = static_cast<double>(state.runs);
  PipelineChoice choice{assess(frame_.context.pipelines.choose(id_, frame_))};
  if (!state.uses.contains(choice.best.pipeline)) {
    for (const auto& [pipeline, use] : state.uses) {
      const ChosenPipeline other = assess(*pipeline);
      if (!choice.stand_in || other.estimate.total() < choice.stand_in->estimate.total())
        choice.stand_in = other;
    }
  }
  frame_.profile.seconds.codegen += planning.seconds();
  return choice;
}

/// A choice stands until one of the inputs has grown or shrunk about fourfold, or the task has run eight
/// times as often.
ChosenPipeline TaskRun::choose() {
  TaskState& state = frame_.tasks[id_];
  uint64_t sizes = static_cast<Code>(std::bit_width(++state.runs / 8) + 1) / 3;
  for (const Read read : task_.reads) {
    sizes =
        mix(sizes + 1, static_cast<Code>(std::bit_width(frame_.store(read).row_count())) / 2 << 8U, false);
  }
  auto known = state.by_sizes.find(sizes);
  if (known == state.by_sizes.end()) known = state.by_sizes.emplace(sizes, plan(state)).first;
  PipelineChoice& choice = known->second;
  if (!choice.stand_in) return choice.best;
  const Estimate& best = choice.best.estimate;
  const double loss = choice.stand_in->estimate.total() - best.total();
  choice.regret += std::max(loss, 0.0);
  return choice.regret < (best.cost > kHotCost ? kHotCompileCost : kCompileCost) ? *choice.stand_in
                                                                                 : choice.best;
}

void TaskRun::compile(bool hot) {
  const Stopwatch compiling;
  use_->compiled = &frame_.context.pipelines.compile(id_, *chosen_.pipeline, hot);
  code_.store(use_->compiled, std::memory_order_release);
  compile_seconds_ += compiling.seconds();
}

/// An estimate can be far too low. One thread then compiles, while the others go on with the slow code.
void TaskRun::optimize_if_slow() {
  if (running_.seconds() > kHotSeconds && !optimizing_.exchange(true)) compile(true);
}

template <class Build>
auto TaskRun::timing_indexes(Read read, const Build& build) {
  if (frame_.dynamic[read.relation] != 0 || frame_.is_unit) return build();
  const Stopwatch indexing;
  auto result = build();
  frame_.profile.seconds.index += indexing.seconds();
  return result;
}

Word TaskRun::resolve(const Resource& resource) {
  const Environment& environment = frame_.context.environment;
  return match(
      resource,
      [&](const resource::Index& index) {
        return timing_indexes(index.read,
                              [&] { return address_of(&frame_.store(index.read).index(index.key).view()); });
      },
      [&](const resource::Store& store) { return address_of(frame_.store(store.read).view()); },
      [&](const resource::Dictionary& dictionary) {
        return address_of(&environment.dictionaries[dictionary.domain]->view());
      },
      [&](const resource::Constant& constant) {
        return constant.domain ? environment.dictionaries[*constant.domain]->find(constant.value)
                               : constant.value;
      },
      [&](const resource::Parameter& parameter) {
        return frame_.context.parameters[parameter.parameter.index];
      },
      [&](resource::Context value) {
        if (value == resource::Context::Superstep) return frame_.superstep;
        if (value == resource::Context::Level) return frame_.level;
        return value == resource::Context::Unit ? frame_.unit : frame_.partition;
      },
      [&](const resource::Fold& fold) { return address_of(&frame_.tasks[fold.task].fold); });
}

RowSource TaskRun::driver_rows() {
  const std::optional<Driver>& driver = chosen_.pipeline->driver;
  if (!driver) return {1, 1, [](size_t, ChunkBuffer&) { return Chunk{1, {}}; }};
  Store& store = frame_.store(driver->read);
  return timing_indexes(driver->read, [&] {
    switch (driver->kind) {
      case Driver::Kind::DistinctRows:
        return store.distinct_rows();
      case Driver::Kind::SortedRows:
        return store.sorted_rows();
      case Driver::Kind::IndexRows:
        return store.rows_of(store.index(driver->index));
      case Driver::Kind::IndexKeys:
        return store.index(driver->index).keys();
      case Driver::Kind::BucketKeys:
        return static_cast<TableStore&>(store).bucket_keys();
      case Driver::Kind::Rows:
        break;
    }
    return store.rows();
  });
}

void TaskRun::run_morsel(const Chunk& rows, MorselRange range, ChunkSink sink, Accumulator& fold) {
  const Pipeline& code = *code_.load(std::memory_order_acquire);
  PerColumn<const void*> columns;
  for (const Column& column : rows.columns) columns.push_back(column.cells);
  Worker worker(frame_.context, task_, code, appended_columns_, sink);
  worker.slots = slots_.data();
  worker.columns = columns.data();
  worker.begin = range.begin;
  worker.end = range.end;
  worker.part = range.part;
  worker.parts = range.parts;
  worker.alone = frame_.serial || thread_count() == 1 ? 1 : 0;
  if (range.parts == 1) worker.split_above = split_above_;
  code.function(&worker);
  worker.finish();
  derived_.fetch_add(worker.derived, std::memory_order_relaxed);
  if (worker.fold.count > 0 || !worker.suspects.empty()) {
    const std::lock_guard lock(mutex_);
    if (worker.fold.count > 0)
      combine(fold, worker.fold, std::get<FoldSink>(task_.sink), frame_.context.environment);
    for (const TaskId audit : worker.suspects) {
      if (std::ranges::count(suspects_, audit) == 0) suspects_.push_back(audit);
      has_suspects_ = true;
    }
  }
  if (!code.optimized) optimize_if_slow();
  for (const Worker::LongRow& split : worker.splits) {
    const size_t parts =
        std::min(split.length, std::max(8 * thread_count(), std::min(split.length / kLongLoop, kLongLoop)));
    parallel_uneven(parts, 1, [&](size_t part, size_t) {
      run_morsel(rows, {split.row, split.row + 1, part, parts}, sink, fold);
    });
  }
}

void TaskRun::run(const Chunk& rows, ChunkSink sink) { run_morsel(rows, {0, rows.count}, sink, fold_); }

void TaskRun::run() {
  const RowSource source = driver_rows();
  running_ = {};
  const auto* merge = std::get_if<MergeSink>(&task_.sink);
  Store* target = merge != nullptr ? &frame_.store(merge->target) : nullptr;
  const auto append = [target](const Chunk& chunk) { target->add(chunk); };
  const std::optional<Driver>& driver = chosen_.pipeline->driver;
  const double scale = driver ? frame_.rows(driver->read) / chosen_.driver_rows : 1;
  expected_rows_ *= scale;
  // Where the estimate was too low before, the time per derived row says so.
  const double measured =
      use_->profile.estimated_rows > 0 ? 1e9 * use_->profile.seconds / use_->profile.estimated_rows : 0;
  const double cost = std::max(chosen_.estimate.cost * scale,
                               std::min(measured * expected_rows_, 1e9 * use_->profile.seconds));
  const bool parallel = !frame_.serial && thread_count() > 1 && cost > kMorselCost;
  // Floats are summed chunk by chunk and in order, so that the same rows give the same sum.
  const bool in_order = driver && driver->kind == Driver::Kind::SortedRows;
  const auto* folding = std::get_if<FoldSink>(&task_.sink);
  if (folding != nullptr && folding->type == kFloatType) {
    split_above_ = ~uint64_t{0};
  } else if (parallel && source.rows < 16 * thread_count()) {
    split_above_ = kLongLoopOfFewRows;
  }
  const double row_cost = cost / static_cast<double>(std::max<size_t>(source.rows, 1));
  const auto morsel_rows = static_cast<size_t>(std::clamp(2 * kMorselCost / row_cost, 1.0, 1e9));
  std::vector<Accumulator> chunk_folds(in_order ? source.chunks : 0);
  parallel_ranges(source.chunks, parallel ? 1 : source.chunks, [&](size_t begin, size_t end) {
    ChunkBuffer buffer;
    for (size_t index = begin; index < end; ++index) {
      const Chunk chunk = source.read(index, buffer);
      parallel_ranges(chunk.count, parallel && !in_order ? morsel_rows : chunk.count,
                      [&](size_t first, size_t last) {
                        run_morsel(chunk, {first, last}, append, in_order ? chunk_folds[index] : fold_);
                      });
    }
  });
  for (const Accumulator& part : chunk_folds) combine(fold_, part, *folding, frame_.context.environment);
  if (target != nullptr && frame_.owns(merge->target.relation)) target->touch();
}

}  // namespace gyre
