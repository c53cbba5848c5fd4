#include "runtime/exec/loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "runtime/exec/block_by_changes.h"
#include "runtime/exec/microstep_strategy.h"
#include "runtime/exec/work_clock.h"

namespace gyre {
namespace {

class LoopRun {
 public:
  LoopRun(Executor& executor, const Loop& loop)
      : executor_(executor),
        partitions_(executor.partitions()),
        first_(partitions_.first()),
        context_(first_.context),
        loop_(loop),
        profile_(first_.profile.loops[loop.id]) {
    if (executor.checkpoints() != nullptr && executor.checkpoints()->covers(loop))
      checkpoints_ = executor.checkpoints();
  }

  void run(LoopStrategy* strategy) {
    const WorkClock clock(partitions_);
    const uint32_t enclosing = first_.is_unit ? 0 : context_.progress.loop.load(std::memory_order_relaxed);
    if (first_.shows_progress) context_.progress.loop.store(loop_.id.index, std::memory_order_relaxed);
    const std::vector<RelationId> marked = mark_dynamic();
    ++profile_.runs;
    try {
      const std::unique_ptr<LoopStrategy> own = strategy == nullptr ? own_strategy() : nullptr;
      iterate(own ? *own : *strategy);
    } catch (...) {
      profile_.seconds += clock.seconds();
      throw;
    }
    for (Frame* frame : partitions_.frames()) {
      for (const RelationId relation : marked) frame->dynamic[relation] = 0;
    }
    if (!first_.is_unit) context_.progress.loop = enclosing;
    profile_.seconds += clock.seconds();
  }

 private:
  [[nodiscard]] std::unique_ptr<LoopStrategy> own_strategy() const {
    if (!loop_.by_changes.empty()) return block_by_changes(executor_, loop_);
    if (!loop_.microsteps.empty()) return microstep_strategy(executor_, loop_, checkpoints_);
    return std::make_unique<Supersteps>(executor_, loop_);
  }

  void iterate(LoopStrategy& strategy) {
    const std::optional<Position> resumed =
        checkpoints_ != nullptr ? checkpoints_->resume(loop_) : std::nullopt;
    uint64_t working_set = resumed ? strategy.resume(resumed->kind) : strategy.start();
    const uint64_t first = resumed ? resumed->done + 1 : 1;
    const uint64_t most = most_supersteps();
    for (uint64_t superstep = first; superstep <= most; ++superstep) {
      if (loop_.is_recursion() && (working_set == 0 || reached_size_limit())) return;
      if (superstep == first) executor_.run(loop_.constant_path);
      const auto [changed, holds] =
          advance(strategy,
                  loop_.is_recursion() ? working_set : begin_block_superstep(superstep, superstep == first));
      show_progress(superstep, changed);
      if (holds || (changed == 0 && loop_.ends_when_unchanged)) return;
      working_set = changed;
      if (checkpoints_ != nullptr) checkpoints_->after_superstep({strategy.position(), superstep});
    }
    if (loop_.until) {
      context_.notify(
          located_message({context_.schedule.loops[loop_.id].where.position}, "note",
                          fmt::format("the count of {} ended this loop before its .until held", most)));
    }
  }

  LoopStrategy::Round advance(LoopStrategy& strategy, uint64_t working_set) {
    if (!context_.records_supersteps) return strategy.advance([](const SuperstepProfile&) {});
    const WorkClock clock(partitions_);
    const uint64_t moved_before = first_.profile.rows_moved;
    const uint64_t sent_before = first_.profile.bytes_sent;
    const size_t recorded_before = recorded_;
    const auto record = [&](const SuperstepProfile& figures) {
      profile_.add_superstep(recorded_++, figures);
    };
    const LoopStrategy::Round round = strategy.advance(record);
    if (recorded_ == recorded_before) {
      record({working_set, round.changed, first_.profile.rows_moved - moved_before,
              first_.profile.bytes_sent - sent_before, clock.seconds()});
    }
    return round;
  }

  /// Returns the rows that the superstep starts from, if anyone will look: all of a state that is replaced,
  /// and of one that is updated or whose changes are followed those that the last superstep changed.
  uint64_t begin_block_superstep(uint64_t superstep, bool is_first) {
    for (Frame* frame : partitions_.frames()) frame->superstep = superstep;
    uint64_t rows = 0;
    for (const Transition& state : loop_.transitions) {
      if (!context_.records_supersteps || state.mirror) continue;
      rows += partitions_.total(state.relation, [&](Frame& frame) {
        if (const std::shared_ptr<Change>& change = frame.relations[state.relation]->change)
          return change->size();
        return state.kind == Transition::Kind::Update && !is_first
                   ? frame.store({state.successor}).row_count()
                   : frame.store({state.relation}).size();
      });
    }
    return rows;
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
  Checkpoints* checkpoints_ = nullptr;
  size_t recorded_ = 0;
};

}  // namespace

void run_loop(Executor& executor, const Loop& loop, LoopStrategy* strategy) {
  LoopRun(executor, loop).run(strategy);
}

}  // namespace gyre
