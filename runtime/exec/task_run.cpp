#include "runtime/exec/task_run.h"

#include <algorithm>

#include "runtime/base/overloaded.h"
#include "runtime/storage/table_store.h"

namespace gyre {
namespace {

/// Of a run whose code is optimized before it starts.
constexpr double kHotCost = 3e7;

/// After how long code is worth optimizing, which takes about ten milliseconds. That makes it two or three
/// times as fast, unless its rounds are so slow that they must be waiting for memory or for the runtime.
double hot_seconds(double seconds, uint64_t rounds) {
  constexpr double kQuickRound = 20e-9;
  return seconds < kQuickRound * static_cast<double>(rounds) ? 0.008 : 0.06;
}

// Less work than this is done before another thread would have woken up.
constexpr double kMorselCost = 30'000;

constexpr uint64_t kLongLoop = 16'384;
constexpr uint64_t kLongLoopOfFewRows = 8;

/// A term that reads may have a nested one for the same rows.
size_t count_reads(const std::vector<CostTerm>& terms) {
  size_t count = 0;
  for (const CostTerm& term : terms) count += term.read ? 1 : count_reads(term.nested);
  return count;
}

Word address_of(const void* view) { return reinterpret_cast<uintptr_t>(view); }

}  // namespace

bool is_idle(Frame& frame, const Task& task) {
  const auto is_empty = [&](Read read) { return frame.row_count(read) == 0; };
  const auto is_all_new = [&](RelationId relation) {
    return frame.store({relation}).row_count() == frame.store({relation, Version::Working}).row_count();
  };
  return std::ranges::any_of(task.required, is_empty) || std::ranges::any_of(task.covered_by, is_all_new);
}

uint64_t stamp_of(Frame& frame, const Task& task, std::span<const Read> reads) {
  uint64_t stamp = task.reads_context ? mix(mix(frame.superstep, frame.level, true), frame.unit, true) : 0;
  for (const Read read : reads) stamp = mix(stamp, frame.store(read).stamp(), false);
  for (const TaskId prelude : task.preludes) {
    const Accumulator& fold = frame.tasks[prelude].fold;
    stamp = mix(mix(mix(stamp, fold.count, false), fold.low, false), fold.high, false);
  }
  return stamp;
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
    : frame_(frame), id_(task), task_(frame.context.schedule.tasks[task]), plans_(frame.tasks[task].plans) {
  if (frame.shows_progress) frame.context.progress.task.store(task.index, std::memory_order_relaxed);
  const auto& relations = frame.context.schedule.relations;
  if (const auto* merge = std::get_if<MergeSink>(&task_.sink)) {
    appended_columns_ = relations[merge->target.relation].layout.columns;
  } else if (const auto* microstep = std::get_if<MicrostepSink>(&task_.sink)) {
    appended_columns_ = relations[microstep->relation].layout.columns;
    frame.store({microstep->relation}).expect(~size_t{0});
  }
  start();
}

TaskRun::~TaskRun() {
  if (forecast_ != nullptr) record();
  // A result that hides a failed operation must be computed again, since its guards may hold next time.
  if (has_suspects()) frame_.tasks[id_].memos.clear();
}

void TaskRun::start() {
  forecast_ = &plans_.choose(frame_, id_);
  const PipelineUse& use = *forecast_->use;
  counts_.assign(forecast_->counts.size(), 0);
  budget_.emplace();
  code_ = use.compiled;
  optimizing_ = false;
  const bool hot = forecast_->estimate.cost > kHotCost || use.seconds > hot_seconds(use.seconds, use.rounds);
  if (use.compiled == nullptr || (hot && !use.compiled->optimized)) compile(hot);
  slots_.clear();
  for (const Resource& resource : use.compiled->resources) slots_.push_back(resolve(resource));
  split_above_ = !frame_.serial && thread_count() > 1 ? kLongLoop : ~uint64_t{0};
  compile_seconds_ = 0;
  running_ = {};
}

void TaskRun::record() {
  const bool abandoned = budget_->is_overrun();
  const double share = abandoned ? budget_->progress() : 1;
  plans_.record(*std::exchange(forecast_, nullptr), {scale_ * share,
                                                     {counts_.data(), counts_.size()},
                                                     budget_->rounds(),
                                                     running_.seconds() - compile_seconds_,
                                                     abandoned});
}

void TaskRun::compile(bool hot) {
  const Stopwatch compiling;
  PipelineUse& use = *forecast_->use;
  use.compiled = &frame_.context.pipelines.compile(id_, *use.outline, hot);
  code_.store(use.compiled, std::memory_order_release);
  compile_seconds_ = compiling.seconds();
  frame_.add_seconds(&PhaseSeconds::codegen, compile_seconds_);
}

/// An estimate can be far too low. One thread then compiles, while the others go on with the slow code.
void TaskRun::optimize_if_slow() {
  const double seconds = running_.seconds();
  const double done = budget_->progress();
  const double ahead = done > 0 ? seconds * (1 - done) / done : 2 * seconds;
  const double hot = hot_seconds(seconds, budget_->rounds());
  if (4 * seconds > hot && ahead > hot && !optimizing_.exchange(true)) compile(true);
}

template <class Build>
auto TaskRun::timing_indexes(Read read, const Build& build) {
  if (frame_.dynamic[read.relation] != 0 || frame_.is_unit) return build();
  const Stopwatch indexing;
  auto result = build();
  frame_.add_seconds(&PhaseSeconds::index, indexing.seconds());
  return result;
}

Memo& TaskRun::memo_for(const resource::Memo& memo) {
  const uint64_t stamp = stamp_of(frame_, task_, memo.reads);
  std::shared_ptr<Memo>& held = frame_.tasks[id_].memos[{forecast_->use->outline, memo.number}];
  if (!held || held->stamp() != stamp)
    held = std::make_shared<Memo>(frame_.context.environment.memory, stamp);
  return *held;
}

Word TaskRun::resolve(const Resource& resource) {
  const Environment& environment = frame_.context.environment;
  const auto index_of = [&](const resource::Index& index) -> const Index& {
    return *timing_indexes(index.read,
                           [&] { return &frame_.store(index.read).index(index.key, index.order); });
  };
  return match(
      resource, [&](const resource::Index& index) { return address_of(&index_of(index).view()); },
      [&](const resource::Summaries& own) { return address_of(&index_of(own.index).summaries(own.key)); },
      [&](const resource::Memo& memo) { return address_of(&memo_for(memo)); },
      [&](const resource::Store& store) { return address_of(frame_.store(store.read).view()); },
      [&](const resource::Ranks& ranks) { return address_of(frame_.relations[ranks.relation]->ranks.get()); },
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
  const std::optional<Driver>& driver = forecast_->use->outline->driver;
  if (!driver) return {1, 1, [](size_t, ChunkBuffer&) { return Chunk{1, {}}; }};
  Store& store = frame_.store(driver->read);
  return timing_indexes(driver->read, [&] {
    switch (driver->kind) {
      case Driver::Kind::DistinctRows:
        return store.distinct_rows();
      case Driver::Kind::SortedRows:
        return store.sorted_rows();
      case Driver::Kind::Entries:
        return store.entries();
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
  if (budget_->is_overrun()) return;
  const Pipeline& code = *code_.load(std::memory_order_acquire);
  PerColumn<const void*> columns;
  for (const Column& column : rows.columns) columns.push_back(column.cells);
  Worker worker(frame_.context, task_, code, appended_columns_, sink, *budget_);
  boost::container::small_vector<uint64_t, 32> counts(counts_.size());
  worker.counts = counts.data();
  worker.slots = slots_.data();
  worker.columns = columns.data();
  worker.begin = range.begin;
  worker.end = range.end;
  worker.part = range.part;
  worker.parts = range.parts;
  worker.alone = frame_.serial || thread_count() == 1 ? 1 : 0;
  if (range.parts == 1) worker.split_above = split_above_;
  code.function(&worker);
  for (size_t counter = range.parts == 1 ? 0 : rows_counter(code.split_term); counter < counts.size();
       ++counter) {
    if (counts[counter] > 0)
      std::atomic_ref(counts_[counter]).fetch_add(counts[counter], std::memory_order_relaxed);
  }
  worker.finish();
  const size_t reached = worker.stopped != 0 ? worker.stopped_at : range.end - worker.splits.size();
  if (range.parts == 1) budget_->finish_rows(reached - range.begin);
  budget_->spend(worker.burnt, 0);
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
    if (!budget_->is_overrun()) budget_->finish_rows(1);
  }
}

void TaskRun::run(const Chunk& rows, ChunkSink sink) { run_morsel(rows, {0, rows.count}, sink, fold_); }

void TaskRun::run() {
  while (!attempt()) {
    record();
    fold_ = {};
    start();
  }
}

/// Tries the steps that precede a large driver on no rows, since even listing its rows costs time.
bool TaskRun::fails_before_driver() {
  constexpr size_t kFewRows = 64;
  const Pipeline& outline = *forecast_->use->outline;
  if (!outline.driver || outline.driver_term == 0 || task_.is_order_sensitive) return false;
  Store& store = frame_.store(outline.driver->read);
  if (store.row_count() < kFewRows || !std::holds_alternative<MergeSink>(task_.sink)) return false;
  run({0, PerColumn<Column>(store.layout().arity() + 1)}, [](const Chunk&) {});
  return counts_[rows_counter(outline.driver_term - 1)] == 0;
}

bool TaskRun::attempt() {
  if (fails_before_driver()) return true;
  const RowSource source = driver_rows();
  running_ = {};
  const auto* merge = std::get_if<MergeSink>(&task_.sink);
  Store* target = merge != nullptr ? &frame_.store(merge->target) : nullptr;
  const auto append = [target](const Chunk& chunk) { target->add(chunk); };
  const PipelineUse& use = *forecast_->use;
  const std::optional<Driver>& driver = use.outline->driver;
  scale_ = driver ? static_cast<double>(frame_.store(driver->read).row_count()) / forecast_->driver_rows : 1;
  const bool has_masks = driver && driver->kind == Driver::Kind::Entries;
  // With a single atom there is no other plan.
  const bool has_choice = !task_.is_order_sensitive && count_reads(use.outline->cost) > 1;
  budget_->begin(has_masks ? static_cast<uint64_t>(scale_ * forecast_->driver_rows /
                                                   frame_.store(driver->read).rows_per_mask()) +
                                 1
                           : source.rows,
                 has_choice ? plans_.limits(forecast_->estimate.rounds * scale_) : Budget::Limits());
  if (target != nullptr)
    target->expect(static_cast<size_t>(std::min(forecast_->estimate.rows * scale_, 1e18)));
  // Where the estimate was too low before, the time that was taken says so.
  const double expected = forecast_->estimate.cost * scale_;
  const double cost =
      std::max(expected, 1e9 * use.seconds * std::min(expected / std::max(use.expected_cost, 1.0), 1.0));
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
    for (size_t index = begin; index < end && !budget_->is_overrun(); ++index) {
      const Chunk chunk = source.read(index, buffer);
      parallel_ranges(chunk.count, parallel && !in_order ? morsel_rows : chunk.count,
                      [&](size_t first, size_t last) {
                        run_morsel(chunk, {first, last}, append, in_order ? chunk_folds[index] : fold_);
                      });
    }
  });
  for (const Accumulator& part : chunk_folds) combine(fold_, part, *folding, frame_.context.environment);
  return !budget_->is_overrun();
}

}  // namespace gyre
