#include "runtime/exec/executor.h"

#include <algorithm>

#include "runtime/exec/for_each.h"
#include "runtime/exec/loop.h"
#include "runtime/exec/task_run.h"

namespace gyre {

void Executor::run(const Ops& ops) {
  const auto is_task = [](const Op& op) { return std::holds_alternative<Run>(op.node); };
  for (auto op = ops.begin(); op != ops.end(); ++op) {
    context_.environment.cancellation.throw_if_requested();
    if (is_task(*op) && (op == ops.begin() || !is_task(op[-1]))) {
      compile_ahead(partitions_.first(), {op, std::find_if_not(op, ops.end(), is_task)});
    }
    std::visit([&](const auto& node) { execute(node); }, op->node);
  }
}

void Executor::run_prelude(TaskId id) {
  const Task& task = context_.schedule.tasks[id];
  run_preludes(task);
  for (Frame* frame : partitions_.frames()) {
    TaskState& state = frame->tasks[id];
    uint64_t stamps =
        task.reads_context ? mix(mix(frame->superstep, frame->level, true), frame->unit, true) : 0;
    for (const Read read : task.reads) stamps = mix(stamps, frame->store(read).stamp(), false);
    for (const TaskId inner : task.preludes) {
      const Accumulator& fold = frame->tasks[inner].fold;
      stamps = mix(mix(mix(stamps, fold.count, false), fold.low, false), fold.high, false);
    }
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

void Executor::run_task(TaskId id, bool first_partition_only) {
  const Task& task = context_.schedule.tasks[id];
  const auto is_active = [&](Frame& frame) {
    return !(first_partition_only && frame.partition != 0) && !is_idle(frame, task);
  };
  if (!task.preludes.empty()) {
    if (partitions_.sum([&](Frame& frame) -> uint64_t { return is_active(frame) ? 1 : 0; }) == 0) return;
    run_preludes(task);
  }
  for (Frame* frame : partitions_.frames()) {
    if (!is_active(*frame)) continue;
    std::vector<TaskId> suspects;
    {
      TaskRun run(*frame, id);
      run.run();
      suspects = run.suspects();
    }
    std::ranges::copy(suspects_of_preludes(*frame, id), std::back_inserter(suspects));
    // In written order, so that the same failure is reported whichever thread met it first.
    std::ranges::sort(suspects);
    for (const TaskId suspect : suspects) audit(*frame, suspect);
  }
}

uint64_t Executor::advance(RelationId relation) {
  const ScheduledRelation& scheduled = context_.schedule.relations[relation];
  return partitions_.total(relation, [&](Frame& frame) {
    Store& pending = frame.store({relation, Version::Pending});
    if (!scheduled.choice_domains.empty()) {
      std::unique_ptr<ChoiceFilter>& choice = frame.relations[relation]->choice;
      if (!choice) choice = std::make_unique<ChoiceFilter>(scheduled.choice_domains);
      choice->admit(pending, context_.environment);
    }
    frame.store({relation, Version::Working}).clear();
    frame.store({relation}).absorb(pending, false);
    std::swap(frame.slot({relation, Version::Pending}), frame.slot({relation, Version::Working}));
    if (observer_) observer_(relation);
    if (tracks_fresh_) {
      Store& fresh = frame.store({relation, Version::Fresh});
      fresh.add_all(pending, scheduled.layout.all_columns());
      fresh.touch();
    }
    return pending.row_count();
  });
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
  run_loop(*this, loop);
  --open_loops_;
}

void Executor::execute(const ForEach& each) { run_for_each(*this, each, stream_); }

}  // namespace gyre
