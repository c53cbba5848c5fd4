#include "runtime/exec/microstep_strategy.h"

#include <map>

#include "runtime/exec/microsteps.h"
#include "runtime/exec/task_run.h"

namespace gyre {
namespace {

class MicrostepStrategy final : public Supersteps {
 public:
  MicrostepStrategy(Executor& executor, const Loop& loop, const Checkpoints* checkpoints)
      : Supersteps(executor, loop),
        checkpoints_(checkpoints),
        schedule_(partitions_.first().context.schedule),
        relation_(loop.transitions.front().relation),
        is_preferred_(schedule_.loops[loop.id].strategy == Strategy::Microstep),
        phase_(is_preferred_ ? Phase::Microsteps : Phase::Before) {}

  uint64_t resume(Position::Kind kind) override {
    resumes_microsteps_ = kind == Position::Kind::Microsteps;
    if (resumes_microsteps_) phase_ = Phase::Microsteps;
    if (kind == Position::Kind::Supersteps && phase_ == Phase::Microsteps) give_up();
    return Supersteps::resume(kind);
  }

  Round advance(RoundRecorder record) override {
    if (phase_ == Phase::Before && keys_keep_changing())
      phase_ = find_order() ? Phase::Microsteps : Phase::GivenUp;
    if (phase_ != Phase::Microsteps) {
      const Round round = Supersteps::advance(record);
      changes_ += round.changed;
      return round;
    }
    if (!drain(record)) return {fall_back()};
    const uint64_t changed = checkpoints_ != nullptr ? transition_after_pause() : transition();
    if (changed > 0) return {changed};
    const auto sensitive = [&](Frame& frame) {
      return count_timing_sensitive(schedule_.relations[relation_], frame.store({relation_}));
    };
    if (partitions_.sum(sensitive) > 0) return {fall_back()};
    if (loop_.outbox) partitions_.keep_owned(relation_);
    partitions_.first().profile.loops[loop_.id].ran_microsteps = true;
    return {};
  }

  [[nodiscard]] Position::Kind position() const override {
    return phase_ == Phase::Microsteps ? Position::Kind::Microsteps : Position::Kind::Supersteps;
  }

 private:
  enum class Phase : uint8_t { Before, Microsteps, GivenUp };

  /// Microsteps change most keys once, which by now makes up for their higher cost per row. Finding the
  /// topological order costs more still.
  [[nodiscard]] bool keys_keep_changing() const {
    const uint64_t changes_per_key = is_topological_ ? 32 : 5;
    const auto keys = [&](Frame& frame) { return frame.store({relation_}).row_count(); };
    return changes_ > kChunkRows &&
           ((is_preferred_ && !is_topological_) ||
            changes_ > kChunkRows + (changes_per_key * partitions_.total(relation_, keys)));
  }

  void give_up() {
    phase_ = can_order_keys(schedule_, loop_) && !is_topological_ ? Phase::Before : Phase::GivenUp;
    is_topological_ = true;
    changes_ = 0;
    key_orders_.clear();
  }

  /// Returns false if an operation failed. Only supersteps can tell whether that is an error.
  bool run_preludes() {
    for (const TaskId task : loop_.microsteps) executor_.run_preludes(schedule_.tasks[task]);
    const auto has_suspects = [&](Frame& frame) -> uint64_t {
      return std::ranges::count_if(loop_.microsteps,
                                   [&](TaskId task) { return !suspects_of_preludes(frame, task).empty(); });
    };
    return partitions_.sum(has_suspects) == 0;
  }

  /// Finds the order of the keys if it is wanted and not known. Returns false if there is none.
  bool find_order() {
    if (!is_topological_ || !key_orders_.empty()) return true;
    if (!run_preludes()) return false;
    // A search from the seed enters each cycle where the values do. Merging the seed again changes nothing.
    executor_.run(loop_.seed);
    return partitions_.sum([&](Frame& frame) -> uint64_t {
      return (key_orders_[&frame] = rank_topologically(frame, loop_)) == nullptr ? 1 : 0;
    }) == 0;
  }

  /// Returns false if they gave up.
  bool drain(RoundRecorder record) {
    if (!find_order() || !run_preludes()) return false;
    const auto record_if_alone = [&](const SuperstepProfile& part) {
      if (!loop_.outbox) record(part);
    };
    const auto gives_up = [&](Frame& frame) -> uint64_t {
      const Ranking* key_order = is_topological_ ? key_orders_.at(&frame).get() : nullptr;
      return drain_microsteps(frame, partitions_, loop_, key_order, record_if_alone, checkpoints_) ? 0 : 1;
    };
    const bool is_done = partitions_.sum(gives_up) == 0;
    if (loop_.outbox) partitions_.exchange({{*loop_.outbox}, {relation_, Version::Pending}, true});
    return is_done;
  }

  /// Rows that paused microsteps have yet to follow stay in the working set. Replicas may pause apart.
  uint64_t transition_after_pause() {
    const Read working{relation_, Version::Working};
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

  /// Every row so far is derivable, so supersteps can go on with all of them as their working set. But an
  /// operation may fail on a row that supersteps would never see, and replicas may have stopped apart. Then
  /// only the seed is a valid state.
  uint64_t fall_back() {
    give_up();
    // A checkpoint does not say in which order its microsteps ran, so the other is tried before it is lost.
    if (phase_ == Phase::Before && resumes_microsteps_) phase_ = Phase::Microsteps;
    const ScheduledRelation& scheduled = schedule_.relations[relation_];
    const bool has_replicas =
        partitions_.count() > 1 && scheduled.placement.kind == Placement::Kind::Replicated;
    const bool goes_on = phase_ == Phase::Microsteps ||
                         (!loop_.can_fail && scheduled.timing_sensitive.empty() && !has_replicas);
    if (goes_on && loop_.outbox) partitions_.keep_owned(relation_);
    if (goes_on)
      executor_.run({{Copy{{relation_}, {relation_, Version::Pending}, scheduled.layout.all_columns()}}});
    executor_.run({{Clear{{relation_}}}});
    if (goes_on) return transition();
    executor_.run({{Clear{{relation_, Version::Pending}}}});
    return start();
  }

  const Checkpoints* checkpoints_;
  const Schedule& schedule_;
  RelationId relation_;
  bool is_preferred_;
  Phase phase_;
  bool resumes_microsteps_ = false;
  bool is_topological_ = false;  ///< The order of the microsteps that are running, or are next.
  std::map<const Frame*, std::unique_ptr<Ranking>> key_orders_;  ///< They outlast pauses.
  uint64_t changes_ = 0;
};

}  // namespace

std::unique_ptr<LoopStrategy> microstep_strategy(Executor& executor, const Loop& loop,
                                                 const Checkpoints* checkpoints) {
  return std::make_unique<MicrostepStrategy>(executor, loop, checkpoints);
}

bool can_order_keys(const Schedule& schedule, const Loop& loop) {
  if (loop.microsteps.empty() || loop.outbox) return false;
  const RelationLayout& layout = schedule.relations[loop.transitions.front().relation].layout;
  return layout.merge != Merge::Same && !layout.keys.empty();
}

uint64_t count_timing_sensitive(const ScheduledRelation& relation, Store& rows) {
  if (relation.timing_sensitive.empty()) return 0;
  std::atomic<uint64_t> found = 0;
  for_each_chunk(rows.rows(), [&](const Chunk& chunk) {
    for (const uint32_t column : relation.layout.values) {
      for (size_t row = 0; relation.layout.columns[column].kind == Kind::Float && row < chunk.count; ++row) {
        const Word value = from_sortable(Kind::Float, chunk.columns[column][row]);
        if (std::ranges::count(relation.timing_sensitive, value) > 0) ++found;
      }
    }
  });
  return found;
}

}  // namespace gyre
