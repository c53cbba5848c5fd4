#include "runtime/exec/executor.h"

#include <algorithm>

#include "runtime/base/overloaded.h"
#include "runtime/exec/equations.h"
#include "runtime/exec/for_each.h"
#include "runtime/exec/loop.h"
#include "runtime/exec/task_run.h"

namespace gyre {

namespace {

/// Less work than this is done before another thread would have woken up.
constexpr double kSharedSeconds = 50e-6;
constexpr size_t kSharedRows = 512;

/// Whether the operators are tasks that cannot see each other's rows. No task reads pending or derived rows,
/// or its own target.
bool are_independent(const Schedule& schedule, const Op& first, const Op& later) {
  const auto target_of = [&](const Op& op) -> std::optional<Read> {
    const auto* run = std::get_if<Run>(&op.node);
    const Task* task = run != nullptr ? &schedule.tasks[run->task] : nullptr;
    if (task == nullptr || task->is_order_sensitive) return std::nullopt;
    return std::get<MergeSink>(task->sink).target;
  };
  const std::optional<Read> one = target_of(first);
  const std::optional<Read> other = target_of(later);
  return one && other &&
         (one == other || (one->version != Version::Solution && one->version == other->version));
}

bool has_spare_threads(const Frame& frame) { return !frame.is_unit && thread_count() > 1; }

/// Runs the items side by side. The short ones come last, where they fill the gaps that long ones leave.
void longest_first(size_t count, FunctionRef<double(size_t)> length, FunctionRef<void(size_t)> run) {
  boost::container::small_vector<std::pair<double, size_t>, 32> order;
  for (size_t item = 0; item < count; ++item) order.emplace_back(-length(item), item);
  std::ranges::sort(order);
  std::atomic<size_t> next = 0;
  parallel_uneven(std::min(count, thread_count()), 1, [&](size_t, size_t) {
    for (size_t taken = next++; taken < count; taken = next++) run(order[taken].second);
  });
}

}  // namespace

void Executor::run(const Ops& ops) {
  for (auto op = ops.begin(); op != ops.end();) {
    context_.environment.cancellation.throw_if_requested();
    if (context_.poll) context_.poll();
    const auto end = std::find_if_not(
        op + 1, ops.end(), [&](const Op& later) { return are_independent(context_.schedule, *op, later); });
    match(op->node, [&](const Run&) { run_tasks({op, end}); }, [&](const auto& node) { execute(node); });
    op = end;
  }
}

void Executor::compute(const Stage& stage) {
  const Frame& first = partitions_.first();
  const Stopwatch computing;
  const double codegen = first.profile.seconds.codegen;
  run(stage.ops);
  first.relations[stage.writes.front()]->seconds =
      computing.seconds() - (first.profile.seconds.codegen - codegen);
}

void Executor::run_prelude(TaskId id) {
  const Task& task = context_.schedule.tasks[id];
  run_preludes(task);
  for (Frame* frame : partitions_.frames()) {
    TaskState& state = frame->tasks[id];
    const uint64_t stamps = stamp_of(*frame, task, task.reads);
    if (state.folded_stamps == stamps) continue;
    state.partial = {};
    state.suspects.clear();
    if (!is_idle(*frame, task)) {
      TaskRun run(*frame, id);
      run.run();
      state.partial = run.fold();
      state.suspects = run.suspects();
    }
    state.fold = state.partial;
    state.folded_stamps = stamps;
  }
  if (std::get<FoldSink>(task.sink).across_partitions) partitions_.combine_folds(id);
}

void Executor::run_preludes(const Task& task) {
  for (const TaskId prelude : task.preludes) run_prelude(prelude);
}

/// An audit needs no prelude that the suspecting task has not just run.
void Executor::audit(Frame& frame, TaskId id) {
  if (!is_idle(frame, context_.schedule.tasks[id])) TaskRun(frame, id).run();
}

void Executor::run_tasks(std::span<const Op> runs) {
  const auto is_active = [&](Frame& frame, const Run& run) {
    return !(run.first_partition_only && frame.partition != 0) &&
           !is_idle(frame, context_.schedule.tasks[run.task]) &&
           !frame.tasks[run.task].plans.misses_working_set(frame);
  };
  for (const Op& op : runs) {
    const Run& run = std::get<Run>(op.node);
    const Task& task = context_.schedule.tasks[run.task];
    if (!task.preludes.empty() &&
        partitions_.sum([&](Frame& frame) -> uint64_t { return is_active(frame, run) ? 1 : 0; }) > 0)
      run_preludes(task);
  }
  for (Frame* frame : partitions_.frames()) {
    boost::container::small_vector<TaskId, 16> active;
    for (const Op& op : runs) {
      if (const Run& run = std::get<Run>(op.node); is_active(*frame, run)) active.push_back(run.task);
    }
    if (!active.empty()) run_tasks(*frame, {active.data(), active.size()});
  }
}

/// Failures are reported in the order of the tasks and their audits, whichever thread met one first.
void Executor::run_tasks(Frame& frame, std::span<const TaskId> tasks) {
  constexpr double kFirstRunSeconds = 10e-6;
  struct Outcome {
    std::vector<TaskId> suspects;
    std::exception_ptr error;
  };
  const auto target_of = [&](TaskId id) {
    return std::get<MergeSink>(context_.schedule.tasks[id].sink).target;
  };
  const auto seconds_of = [&](TaskId id) {
    return frame.tasks[id].plans.last_seconds().value_or(kFirstRunSeconds);
  };
  double seconds = 0;
  for (const TaskId id : tasks) {
    // Stores are created on their first use, which only one thread may do.
    for (const Read read : context_.schedule.tasks[id].reads) frame.store(read);
    frame.store(target_of(id));
    frame.store({target_of(id).relation});
    seconds += seconds_of(id);
  }
  boost::container::small_vector<Outcome, 4> outcomes(tasks.size());
  std::atomic<size_t> first_failed = tasks.size();
  const auto run_task = [&](size_t position) {
    try {
      if (position > first_failed) return;
      TaskRun run(frame, tasks[position]);
      run.run();
      outcomes[position].suspects = run.suspects();
    } catch (...) {
      outcomes[position].error = std::current_exception();
      first_failed = position;
    }
  };
  if (tasks.size() > 1 && seconds > kSharedSeconds && has_spare_threads(frame)) {
    frame.running_tasks = static_cast<double>(std::min(tasks.size(), thread_count()));
    longest_first(
        tasks.size(), [&](size_t position) { return seconds_of(tasks[position]); },
        [&](size_t position) { isolated([&] { run_task(position); }); });
    frame.running_tasks = 1;
  } else {
    for (size_t position = 0; position < tasks.size(); ++position) run_task(position);
  }
  for (size_t position = 0; position < tasks.size(); ++position) {
    auto& [suspects, error] = outcomes[position];
    if (error) {
      context_.progress.task = tasks[position].index;
      std::rethrow_exception(error);
    }
    if (const Read target = target_of(tasks[position]); frame.owns(target.relation))
      frame.store(target).touch();
    std::ranges::copy(suspects_of_preludes(frame, tasks[position]), std::back_inserter(suspects));
    std::ranges::sort(suspects);
    for (const TaskId suspect : suspects) audit(frame, suspect);
  }
}

void Executor::merge_pending(Frame& frame, RelationId relation) {
  const ScheduledRelation& scheduled = context_.schedule.relations[relation];
  Store& pending = frame.store({relation, Version::Pending});
  if (scheduled.equations) {
    solve_equations(*scheduled.equations, pending, context_.schedule, context_.environment);
  } else if (!scheduled.choice_domains.empty()) {
    std::unique_ptr<ChoiceFilter>& choice = frame.relations[relation]->choice;
    if (!choice) choice = std::make_unique<ChoiceFilter>(scheduled.choice_domains);
    choice->admit(pending, context_.environment);
  }
  frame.store({relation, Version::Working}).clear();
  frame.store({relation}).absorb(pending, false);
  std::swap(frame.slot({relation, Version::Pending}), frame.slot({relation, Version::Working}));
}

void Executor::merge_pending(std::span<const Transition> transitions) {
  for (Frame* frame : partitions_.frames()) {
    size_t last_rows = 0;
    for (const Transition& state : transitions)
      last_rows += frame->store({state.relation, Version::Working}).row_count();
    const bool shares = last_rows > kSharedRows && has_spare_threads(*frame);
    parallel_uneven(transitions.size(), shares ? 1 : transitions.size(), [&](size_t begin, size_t end) {
      for (const Transition& state : transitions.subspan(begin, end - begin))
        merge_pending(*frame, state.relation);
    });
  }
}

uint64_t Executor::count_advanced(RelationId relation) {
  return partitions_.total(relation, [&](Frame& frame) {
    if (observer_) observer_(relation);
    return frame.store({relation, Version::Working}).row_count();
  });
}

uint64_t Executor::advance(RelationId relation) {
  for (Frame* frame : partitions_.frames()) merge_pending(*frame, relation);
  return count_advanced(relation);
}

void Executor::execute(const Seed& seed) {
  for (Frame* frame : partitions_.frames()) {
    const std::vector<Segment>& segments = frame->seeds[seed.target.relation];
    if (segments.empty()) continue;
    FlatStore rows(context_.environment,
                   flat_layout(context_.schedule.relations[seed.target.relation].layout.columns));
    for (const Segment& segment : segments) rows.add(segment);
    rows.touch();
    // A loop may have to start again.
    if (open_loops_ == 0) frame->seeds[seed.target.relation].clear();
    Store& target = frame->store(seed.target);
    target.add_all(rows, rows.layout().keys);
    target.touch();
  }
}

void Executor::execute(const Copy& copy) {
  for (Frame* frame : partitions_.frames()) {
    Store& source = frame->store(copy.source);
    if (source.row_count() == 0) continue;
    if (copy.deduplicate) source.size();
    Store& target = frame->store(copy.target);
    target.add_all(source, copy.columns);
    if (frame->owns(copy.target.relation)) target.touch();
  }
}

void Executor::execute(const Clear& clear) {
  for (Frame* frame : partitions_.frames()) {
    if (const std::unique_ptr<Store>& store = frame->slot(clear.target)) store->clear();
    if (clear.target.version != Version::Solution) continue;
    frame->relations[clear.target.relation]->choice.reset();
    frame->relations[clear.target.relation]->classes.reset();
    frame->relations[clear.target.relation]->ranks.reset();
    frame->relations[clear.target.relation]->is_timeless = false;
  }
}

void Executor::execute(const Unite& unite) {
  for (Frame* frame : partitions_.frames()) {
    std::unique_ptr<UnionFind>& classes = frame->relations[unite.members]->classes;
    if (!classes) classes = std::make_unique<UnionFind>();
    if (unite.finish) {
      frame->store({unite.members}).clear();
      classes->list(frame->store({unite.members}));
      classes.reset();
    } else {
      classes->unite(frame->store(unite.pairs), frame->store({unite.members, Version::Pending}),
                     context_.environment);
    }
  }
}

void Executor::execute(const Loop& loop) {
  ++open_loops_;
  run_loop(*this, loop, nullptr);
  --open_loops_;
}

void Executor::execute(const ForEach& each) { run_for_each(*this, each, stream_); }

}  // namespace gyre
