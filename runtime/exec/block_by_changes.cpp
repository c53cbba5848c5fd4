#include "runtime/exec/block_by_changes.h"

#include "runtime/base/lists.h"
#include "runtime/exec/following.h"
#include "runtime/exec/noted_rows.h"
#include "runtime/exec/supersteps.h"
#include "runtime/exec/work_clock.h"

namespace gyre {
namespace {

/// Even one changed row takes a good part of this.
constexpr double kLeastBulkSeconds = 200e-6;
constexpr uint64_t kLeastRowsPerChange = 32;

class BlockByChanges final : public Supersteps {
 public:
  BlockByChanges(Executor& executor, const Loop& loop)
      : Supersteps(executor, loop),
        frame_(partitions_.first()),
        is_forced_(frame_.context.schedule.forces_changes) {
    if (is_forced_) phase_ = Phase::Entering;
  }
  BlockByChanges(const BlockByChanges&) = delete;
  BlockByChanges& operator=(const BlockByChanges&) = delete;
  ~BlockByChanges() override { forget_changes(); }

  Round advance(RoundRecorder record) override {
    const WorkClock clock(partitions_);
    if (phase_ == Phase::Bulk) {
      const Round round = Supersteps::advance(record);
      bulk_seconds_ = clock.seconds();
      if (bulk_seconds_ > kLeastBulkSeconds && are_few(round.changed)) phase_ = Phase::Entering;
      return round;
    }
    for (const Stage& stage : loop_.by_changes) update(stage);
    Round round{0, until_holds()};
    for (const Transition& state : loop_.transitions)
      round.changed += state.kind == Transition::Kind::Replace ? replace(state) : overwrite(state);
    for (const Stage& stage : loop_.by_changes) {
      for (const RelationId relation : stage.writes) frame_.relations[relation]->change.reset();
    }
    // The first supersteps that follow changes build the indexes for it.
    credit_ = phase_ == Phase::Entering
                  ? 2 * bulk_seconds_
                  : std::min(credit_, 8 * bulk_seconds_) + bulk_seconds_ - clock.seconds();
    phase_ = Phase::Following;
    if (!is_forced_ && (credit_ < 0 || !are_few(round.changed / 2))) {
      most_changed_ = std::min(most_changed_, round.changed) / 2;
      phase_ = Phase::Bulk;
      forget_changes();
    }
    return round;
  }

 private:
  /// A bulk transition uses up the successors, so one more superstep computes everything and leaves them.
  enum class Phase : uint8_t { Bulk, Entering, Following };

  [[nodiscard]] bool are_few(uint64_t changed) const {
    size_t rows = 0;
    for (const Transition& state : loop_.transitions) rows += frame_.row_count({state.relation});
    return changed <= std::min(most_changed_, rows / kLeastRowsPerChange);
  }

  void forget_changes() {
    for (const Transition& state : loop_.transitions) frame_.relations[state.relation]->change.reset();
  }

  void update(const Stage& stage) {
    if (phase_ == Phase::Entering) return executor_.compute(stage);
    const auto is_changed = [&](RelationId read) { return has_changed(frame_, read); };
    if (stage.upkeep && (std::ranges::none_of(stage.reads, is_changed) || follow_changes(executor_, stage)))
      return;
    const std::vector before = mapped(stage.writes, [&](RelationId relation) {
      frame_.store({relation});
      return std::make_shared<RelationState>(std::exchange(*frame_.relations[relation], {}));
    });
    compute_again(executor_, stage, before, [](RelationId) { return true; });
  }

  /// Whether the successor's change is all that the state has yet to take from it.
  [[nodiscard]] bool lists_change(const Transition& state) const {
    const std::shared_ptr<Change>& change = frame_.relations[state.successor]->change;
    return phase_ == Phase::Following && (!change || change->is_listed());
  }

  uint64_t replace(const Transition& state) {
    const bool is_listed = lists_change(state);
    frame_.relations[state.relation]->change =
        is_listed ? frame_.relations[state.successor]->change : nullptr;
    Change& change = change_of(frame_, state.relation);
    Store& current = frame_.store({state.relation});
    if (!is_listed) change.note_difference(current, frame_.store({state.successor}));
    carry_out(change, current);
    return std::max(change.added().row_count(), change.removed().row_count());
  }

  uint64_t overwrite(const Transition& state) {
    frame_.relations[state.relation]->change.reset();
    const Store& current = frame_.store({state.relation});
    const size_t rows =
        select(frame_, {state.successor, lists_change(state) ? Version::Added : Version::Solution},
               {state.relation, Version::Working}, [&](CodeRow& row) { return !current.holds(row); });
    if (rows > 0) insert_working_set(frame_, state.relation);
    return rows;
  }

  Frame& frame_;
  bool is_forced_;
  Phase phase_ = Phase::Bulk;
  double bulk_seconds_ = 0;  ///< Of the last bulk superstep.
  double credit_ = 0;        ///< The seconds that following changes may still lose against those.
  uint64_t most_changed_ = ~uint64_t{0};
};

}  // namespace

std::unique_ptr<LoopStrategy> block_by_changes(Executor& executor, const Loop& loop) {
  return std::make_unique<BlockByChanges>(executor, loop);
}

}  // namespace gyre
