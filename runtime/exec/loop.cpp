#include "runtime/exec/loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "runtime/exec/checkpoints.h"
#include "runtime/exec/microsteps.h"
#include "runtime/exec/task_run.h"

namespace gyre {
namespace {

/// Time without code generation and constant indexes.
class LoopClock {
 public:
  explicit LoopClock(const Partitions& partitions) : partitions_(partitions), excluded_(excluded()) {}
  [[nodiscard]] double seconds() const {
    return std::max(stopwatch_.seconds() - (excluded() - excluded_), 0.0);
  }

 private:
  [[nodiscard]] double excluded() const {
    double seconds = 0;
    for (const Frame* frame : partitions_.frames())
      seconds += frame->profile.seconds.codegen + frame->profile.seconds.index;
    return seconds;
  }

  const Partitions& partitions_;
  double excluded_;
  Stopwatch stopwatch_;
};

class LoopRun {
 public:
  LoopRun(Executor& executor, const Loop& loop)
      : executor_(executor),
        partitions_(executor.partitions()),
        first_(partitions_.first()),
        context_(first_.context),
        loop_(loop),
        profile_(first_.profile.loops[loop.id]),
        is_recursion_(!loop.transitions.empty() && loop.transitions.front().kind == Transition::Kind::Merge),
        uses_microsteps_(!loop.microsteps.empty() &&
                         context_.schedule.loops[loop.id].strategy == Strategy::Microstep),
        may_hand_over_(!loop.microsteps.empty() && !uses_microsteps_) {
    if (executor.checkpoints() != nullptr && executor.checkpoints()->covers(loop))
      checkpoints_ = executor.checkpoints();
  }

  void run() {
    const LoopClock clock(partitions_);
    const uint32_t enclosing = first_.is_unit ? 0 : context_.progress.loop.load(std::memory_order_relaxed);
    if (first_.shows_progress) context_.progress.loop.store(loop_.id.index, std::memory_order_relaxed);
    const std::vector<RelationId> marked = mark_dynamic();
    std::optional<Position> resumed = checkpoints_ != nullptr ? checkpoints_->resume(loop_) : std::nullopt;
    if (resumed) uses_microsteps_ = resumed->kind == Position::Kind::Microsteps;
    while (!iterate(std::exchange(resumed, std::nullopt)) ||
           (uses_microsteps_ && depends_on_timing(partitions_, loop_.transitions.front().relation))) {
      uses_microsteps_ = may_hand_over_ = false;
      for (const Transition& transition : loop_.transitions) clear_all_versions(transition.relation);
      if (loop_.outbox) clear_all_versions(*loop_.outbox);
      if (profile_.runs == 0) profile_.supersteps.clear();
    }
    if (uses_microsteps_ && loop_.outbox) partitions_.keep_owned(loop_.transitions.front().relation);
    for (Frame* frame : partitions_.frames()) {
      for (const RelationId relation : marked) frame->dynamic[relation] = 0;
    }
    if (!first_.is_unit) context_.progress.loop = enclosing;
    ++profile_.runs;
    profile_.ran_microsteps |= uses_microsteps_;
    profile_.seconds += clock.seconds();
  }

 private:
  /// Returns false if microsteps gave up, so that the loop must start again without them.
  bool iterate(std::optional<Position> resumed) {
    recorded_ = 0;
    uint64_t working_set = resumed ? working_rows() : seed();
    const uint64_t first = resumed ? resumed->done + 1 : 1;
    const uint64_t most = most_supersteps();
    for (uint64_t superstep = first; superstep <= most; ++superstep) {
      if (is_recursion_ && (working_set == 0 || reached_size_limit())) return true;
      if (superstep == first) executor_.run(loop_.constant_path);
      const std::optional<LoopClock> clock =
          context_.records_supersteps ? std::optional(LoopClock(partitions_)) : std::nullopt;
      const uint64_t moved_before = first_.profile.rows_moved;
      const uint64_t sent_before = first_.profile.bytes_sent;
      if (!is_recursion_) working_set = begin_block_superstep(superstep);
      if (!uses_microsteps_) {
        executor_.run(loop_.step);
      } else if (!run_microsteps()) {
        return false;
      }
      const bool holds = loop_.until && partitions_.sum([&](Frame& frame) {
        return frame.store({*loop_.until}).row_count();
      }) > 0;
      const uint64_t changed =
          uses_microsteps_ && checkpoints_ != nullptr ? transition_after_pause() : transition();
      if (clock && (!uses_microsteps_ || loop_.outbox)) {
        profile_.add_superstep(recorded_++, {working_set, changed, first_.profile.rows_moved - moved_before,
                                             first_.profile.bytes_sent - sent_before, clock->seconds()});
      }
      show_progress(superstep, changed);
      if (holds || (changed == 0 && loop_.ends_when_unchanged)) return true;
      working_set = changed;
      if (checkpoints_ != nullptr) {
        checkpoints_->after_superstep(
            {uses_microsteps_ ? Position::Kind::Microsteps : Position::Kind::Supersteps, superstep});
      }
      if (may_hand_over_ && !uses_microsteps_) uses_microsteps_ = keys_keep_changing(changed);
    }
    if (loop_.until) {
      context_.notify(
          located_message({context_.schedule.loops[loop_.id].where.position}, "note",
                          fmt::format("the count of {} ended this loop before its .until held", most)));
    }
    return true;
  }

  /// Returns the size of the first working set.
  uint64_t seed() {
    executor_.run(loop_.seed);
    return is_recursion_ ? transition() : 0;
  }

  uint64_t working_rows() {
    uint64_t rows = 0;
    for (const Transition& state : loop_.transitions) {
      if (state.kind != Transition::Kind::Merge) continue;
      rows += partitions_.total(state.relation, [&](Frame& frame) {
        return frame.store({state.relation, Version::Working}).row_count();
      });
    }
    return rows;
  }

  /// Returns the rows that the superstep starts from, if anyone will look.
  uint64_t begin_block_superstep(uint64_t superstep) {
    for (Frame* frame : partitions_.frames()) frame->superstep = superstep;
    uint64_t rows = 0;
    for (const Transition& state : loop_.transitions) {
      if (!context_.records_supersteps || state.kind != Transition::Kind::Replace || state.mirror) continue;
      rows += partitions_.total(state.relation,
                                [&](Frame& frame) { return frame.store({state.relation}).size(); });
    }
    return rows;
  }

  /// Taking the best row first changes most keys once, which by now makes up for its higher cost per row.
  bool keys_keep_changing(uint64_t changed) {
    constexpr uint64_t kChangesPerKey = 5;
    changes_ += changed;
    return changes_ >
           kChunkRows + (kChangesPerKey * first_.store({loop_.transitions.front().relation}).row_count());
  }

  bool run_microsteps() {
    const RelationId relation = loop_.transitions.front().relation;
    for (const TaskId task : loop_.microsteps) executor_.run_preludes(context_.schedule.tasks[task]);
    // Only supersteps can tell whether a failure inside a prelude is an error.
    const auto has_suspects = [&](Frame& frame) -> uint64_t {
      return std::ranges::count_if(loop_.microsteps,
                                   [&](TaskId task) { return !suspects_of_preludes(frame, task).empty(); });
    };
    if (partitions_.sum(has_suspects) > 0) return false;
    const auto record = [&](const SuperstepProfile& round) {
      if (context_.records_supersteps && !loop_.outbox) profile_.add_superstep(recorded_++, round);
    };
    const auto gives_up = [&](Frame& frame) -> uint64_t {
      return drain_microsteps(frame, partitions_, loop_, record, checkpoints_) ? 0 : 1;
    };
    if (partitions_.sum(gives_up) > 0) return false;
    if (loop_.outbox) {
      partitions_.exchange({{*loop_.outbox}, {relation, Version::Pending}});
      clear_all_versions(*loop_.outbox);
    }
    return true;
  }

  uint64_t transition() {
    uint64_t changed = 0;
    for (const Transition& state : loop_.transitions) {
      uint64_t rows = 0;
      if (state.kind == Transition::Kind::Merge) {
        rows = executor_.advance(state.relation);
      } else {
        rows = partitions_.total(state.relation, [&](Frame& frame) {
          return state.kind == Transition::Kind::Replace ? replace(frame, state) : update(frame, state);
        });
      }
      if (!state.mirror) changed += rows;
    }
    return changed;
  }

  /// Rows that paused microsteps have yet to follow stay in the working set. Replicas may pause apart.
  uint64_t transition_after_pause() {
    const Read working{loop_.transitions.front().relation, Version::Working};
    std::map<const Frame*, std::unique_ptr<Store>> unfollowed;
    for (Frame* frame : partitions_.frames()) unfollowed[frame] = std::move(frame->slot(working));
    transition();
    return partitions_.sum([&](Frame& frame) {
      Store& rows = frame.store(working);
      rows.add_all(*unfollowed[&frame], rows.layout().all_columns());
      rows.touch();
      return rows.row_count();
    });
  }

  static uint64_t replace(Frame& frame, const Transition& state) {
    Store& current = frame.store({state.relation});
    Store& successor = frame.store({state.successor});
    uint64_t changed = 0;
    if (!state.mirror) {
      const size_t rows = std::max(current.size(), successor.size());
      std::atomic<size_t> unchanged = 0;
      if (current.size() > 0 && successor.size() > 0) {
        for_each_chunk(successor.distinct_rows(),
                       [&](const Chunk& chunk) { unchanged += current.count_held(chunk); });
      }
      changed = rows - unchanged;
    }
    std::swap(frame.slot({state.relation}), frame.slot({state.successor}));
    return changed;
  }

  static uint64_t update(Frame& frame, const Transition& state) {
    Store& delta = frame.store({state.successor});
    frame.store({state.relation}).absorb(delta, true);
    return delta.row_count();
  }

  uint64_t most_supersteps() {
    if (!loop_.count) return std::numeric_limits<uint64_t>::max();
    int64_t count = 0;
    Store& store = first_.store({*loop_.count});
    for_each_row(store.rows(), [&](const CodeRow& row) {
      count = to_number(context_.environment.decode(store.layout().columns.front(), row.front()));
    });
    if (count >= 0) return static_cast<uint64_t>(count);
    throw Error(located_message(context_.schedule.loops[loop_.id].where, "error",
                                fmt::format("the count of this .iterate is negative: {}", count)));
  }

  bool reached_size_limit() {
    return std::ranges::any_of(loop_.transitions, [&](const Transition& state) {
      const std::optional<uint64_t> limit = context_.schedule.relations[state.relation].size_limit;
      return limit && partitions_.total(state.relation, [&](Frame& frame) {
        return frame.store({state.relation}).size();
      }) >= *limit;
    });
  }

  /// Returns the relations that were not dynamic before.
  std::vector<RelationId> mark_dynamic() {
    std::vector<RelationId> marked;
    const auto mark = [&](RelationId relation) {
      if (first_.dynamic[relation] != 0) return;
      for (Frame* frame : partitions_.frames()) frame->dynamic[relation] = 1;
      marked.push_back(relation);
    };
    for (const Transition& state : loop_.transitions) mark(state.relation);
    for (const Op& op : loop_.step) {
      if (const auto* clear = std::get_if<Clear>(&op.node)) mark(clear->target.relation);
    }
    return marked;
  }

  void clear_all_versions(RelationId relation) {
    for (Frame* frame : partitions_.frames()) {
      for (const std::unique_ptr<Store>& store : frame->relations[relation]->stores) {
        if (store) store->clear();
      }
    }
  }

  void show_progress(uint64_t superstep, uint64_t changed) const {
    if (first_.is_unit) return;
    context_.progress.superstep.store(superstep, std::memory_order_relaxed);
    context_.progress.changed.store(changed, std::memory_order_relaxed);
  }

  Executor& executor_;
  Partitions& partitions_;
  Frame& first_;
  RunContext& context_;
  const Loop& loop_;
  LoopProfile& profile_;
  const bool is_recursion_;
  bool uses_microsteps_;
  bool may_hand_over_;
  uint64_t changes_ = 0;
  Checkpoints* checkpoints_ = nullptr;
  size_t recorded_ = 0;
};

}  // namespace

bool depends_on_timing(const Partitions& partitions, RelationId relation) {
  const ScheduledRelation& scheduled = partitions.first().context.schedule.relations[relation];
  const auto count = [&](Frame& frame) {
    std::atomic<uint64_t> found = 0;
    for_each_chunk(frame.store({relation}).rows(), [&](const Chunk& chunk) {
      for (const uint32_t column : scheduled.layout.values) {
        for (size_t row = 0; scheduled.layout.columns[column].kind == Kind::Float && row < chunk.count;
             ++row) {
          const Word value = from_sortable(Kind::Float, chunk.columns[column][row]);
          if (std::ranges::count(scheduled.timing_sensitive, value) > 0) ++found;
        }
      }
    });
    return found.load();
  };
  return !scheduled.timing_sensitive.empty() && partitions.sum(count) > 0;
}

void run_loop(Executor& executor, const Loop& loop) { LoopRun(executor, loop).run(); }

}  // namespace gyre
