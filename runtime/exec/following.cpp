#include "runtime/exec/following.h"

#include "runtime/exec/loop.h"
#include "runtime/exec/microstep_strategy.h"
#include "runtime/exec/noted_rows.h"
#include "runtime/exec/retraction.h"
#include "runtime/exec/work_clock.h"

namespace gyre {
namespace {

using enum Version;

class TakesTooLong : public std::exception {};

/// While it lives, the run throws TakesTooLong once it has taken a good part of what computing the stage did.
/// Building indexes and code does not count, since later changes gain from it.
class Patience {
 public:
  Patience(Partitions& partitions, const Stage& stage)
      : context_(partitions.first().context),
        clock_(partitions),
        seconds_(kLeastSeconds + (kShare * partitions.first().relations[stage.writes.front()]->seconds)),
        outer_poll_(std::exchange(context_.poll, [this] { poll(); })) {}
  Patience(const Patience&) = delete;
  Patience& operator=(const Patience&) = delete;
  ~Patience() { context_.poll = std::move(outer_poll_); }

  /// Does work that is needed only once.
  void excuse(FunctionRef<void()> work) {
    const double allowed =
        std::exchange(seconds_, std::numeric_limits<double>::infinity()) - clock_.seconds();
    work();
    seconds_ = clock_.seconds() + allowed;
  }

 private:
  static constexpr double kShare = 0.3;
  static constexpr double kLeastSeconds = 0.5e-3;
  /// So that a small change is followed even if its thread has had to wait.
  static constexpr uint64_t kFreePolls = 128;

  void poll() {
    if (outer_poll_) outer_poll_();
    if (++polls_ > kFreePolls && clock_.seconds() > seconds_) throw TakesTooLong();
  }

  RunContext& context_;
  WorkClock clock_;
  double seconds_;
  std::atomic<uint64_t> polls_ = 0;
  std::function<void()> outer_poll_;
};

/// Adds the derived rows to a group, and then in supersteps all that follow from them.
class Insertion final : public LoopStrategy {
 public:
  Insertion(Executor& executor, const Stage& stage, const Upkeep& upkeep)
      : executor_(executor), frame_(executor.partitions().first()), stage_(stage), upkeep_(upkeep) {}

  uint64_t start() override { return admit(Derived); }
  uint64_t resume(Position::Kind /*kind*/) override { throw std::logic_error("a change has no checkpoint"); }
  Round advance(RoundRecorder /*record*/) override {
    executor_.run(upkeep_.loop.value().step);
    return {admit(Pending)};
  }
  [[nodiscard]] Position::Kind position() const override { return Position::Kind::Supersteps; }

 private:
  uint64_t admit(Version offered) {
    uint64_t rows = 0;
    for (const RelationId relation : stage_.writes) {
      const Store& solution = frame_.store({relation});
      const size_t better = select(frame_, {relation, offered}, {relation, Working},
                                   [&](CodeRow& row) { return solution.merit(row) > 0; });
      clear(frame_, {relation, offered});
      if (better == 0) continue;
      rows += better;
      insert_working_set(frame_, relation);
      Ranks* ranks = frame_.relations[relation]->ranks.get();
      if (ranks != nullptr && upkeep_.start) ranks->revoke(frame_.store({relation, Working}));
      if (ranks != nullptr && !upkeep_.start) rank_working_set(frame_, stage_, relation);
    }
    return rows;
  }

  Executor& executor_;
  Frame& frame_;
  const Stage& stage_;
  const Upkeep& upkeep_;
};

class Follower {
 public:
  Follower(Executor& executor, const Stage& stage)
      : executor_(executor),
        frame_(executor.partitions().first()),
        schedule_(frame_.context.schedule),
        stage_(stage),
        upkeep_(schedule_.upkeeps[stage.upkeep.value()]),
        first_(state(stage.writes.front())),
        patience_(executor.partitions(), stage) {
    std::ranges::copy_if(stage.reads, std::back_inserter(changed_),
                         [&](RelationId read) { return has_changed(frame_, read); });
  }

  bool follow() {
    try {
      return try_to_follow();
    } catch (const TakesTooLong&) {
      // Ranks are not worth finding again for changes of this size. One small change says little of the next.
      if (changed_rows() < kManyRows) return false;
      first_.hopeless_rows = changed_rows() / 2;
      first_.ranks.reset();
      return false;
    }
  }

 private:
  static constexpr size_t kManyRows = 32;

  [[nodiscard]] size_t changed_rows() const {
    size_t rows = 0;
    for (const RelationId read : changed_) rows += state(read).change->size();
    return rows;
  }

  bool try_to_follow() {
    const auto is_followed = [&](RelationId read) {
      return state(read).change->is_listed() && std::ranges::count(upkeep_.unfollowed, read) == 0;
    };
    if (!std::ranges::all_of(changed_, is_followed) || !is_timeless(Solution)) {
      first_.ranks.reset();
      return false;
    }
    drop_worn_ranks();
    for (const RelationId list : upkeep_.group_lists) clear(frame_, {list});
    executor_.run(upkeep_.groups);
    derive_losses();
    if (has_derived_rows() && !retract_losses()) return false;
    executor_.run(upkeep_.derive);
    Insertion insertion(executor_, stage_, upkeep_);
    if (upkeep_.loop) {
      run_loop(executor_, *upkeep_.loop, &insertion);
    } else {
      insertion.start();
    }
    for (const RelationId relation : stage_.writes) {
      clear(frame_, {relation, Working});
      clear(frame_, {relation, Suspect});
      if (state(relation).change) state(relation).change->settle(frame_.store({relation}));
    }
    return is_timeless(Added);
  }

  [[nodiscard]] RelationState& state(RelationId relation) const { return *frame_.relations[relation]; }

  [[nodiscard]] bool has_derived_rows() const {
    return std::ranges::any_of(
        stage_.writes, [&](RelationId relation) { return frame_.row_count({relation, Derived}) > 0; });
  }

  bool is_timeless(Version rows) {
    if (rows == Solution && first_.is_timeless) return true;
    return first_.is_timeless = std::ranges::all_of(stage_.writes, [&](RelationId relation) {
             return frame_.row_count({relation, rows}) == 0 ||
                    count_timing_sensitive(schedule_.relations[relation], frame_.store({relation, rows})) ==
                        0;
           });
  }

  /// They are found anew if their numbers run out, or if so many rows await one that finding all is quicker.
  void drop_worn_ranks() {
    const auto is_worn = [&](RelationId relation) {
      const Ranks& ranks = *state(relation).ranks;
      return ranks.next_rank > Ranks::kUnranked / 2 ||
             ranks.revoked->row_count() > most_followed_rows(frame_.row_count({relation}));
    };
    if (!first_.ranks || std::ranges::none_of(stage_.writes, is_worn)) return;
    for (const RelationId relation : stage_.writes) state(relation).ranks.reset();
  }

  [[nodiscard]] const Task* task_with_change(const Op& op) const {
    const Task& task = schedule_.tasks[std::get<Run>(op.node).task];
    return frame_.row_count(task.required.front()) > 0 ? &task : nullptr;
  }

  /// The changed relations that the tasks with something to do read whole.
  [[nodiscard]] std::vector<RelationId> read_whole() const {
    if (std::ranges::any_of(upkeep_.groups, [&](const Op& op) { return task_with_change(op) != nullptr; }))
      return changed_;
    std::vector<RelationId> found;
    for (const Op& op : upkeep_.derive) {
      const Task* task = task_with_change(op);
      if (task == nullptr) continue;
      std::ranges::copy_if(changed_, std::back_inserter(found), [&](RelationId read) {
        return std::ranges::count(task->reads, Read{read}) > 0 && std::ranges::count(found, read) == 0;
      });
    }
    return found;
  }

  /// A derivation that is lost is one that would be gained if the changes were undone. So the same tasks find
  /// it, on the reads as they were.
  void derive_losses() {
    const auto reverse_changes = [&] {
      for (const RelationId read : changed_) state(read).change->reverse();
    };
    std::vector<RelationId> rewound;
    const auto restore = [&] {
      for (const RelationId read : rewound) {
        carry_out(*state(read).change, frame_.store({read}));
        state(read).rewound.reset();
      }
    };
    reverse_changes();
    bool is_rewinding = true;
    try {
      rewound = read_whole();
      for (const RelationId read : rewound) {
        state(read).rewound = state(read).change;
        carry_out(*state(read).change, frame_.store({read}));
      }
      is_rewinding = false;
      executor_.run(upkeep_.groups);
      executor_.run(upkeep_.derive);
    } catch (...) {
      reverse_changes();
      if (!is_rewinding) restore();
      throw;
    }
    reverse_changes();
    restore();
  }

  bool retract_losses() {
    if (!upkeep_.loop || first_.ranks) {
      retract(executor_, stage_);
    } else if (changed_rows() >= first_.hopeless_rows) {
      // In time, it gets another try.
      first_.hopeless_rows += first_.hopeless_rows / 4;
      return false;
    } else if (upkeep_.start) {
      patience_.excuse([&] { retract(executor_, stage_); });
    } else {
      // This asks `compute_again` for ranks.
      start_ranks(frame_, stage_);
      return false;
    }
    return true;
  }

  Executor& executor_;
  Frame& frame_;
  const Schedule& schedule_;
  const Stage& stage_;
  const Upkeep& upkeep_;
  RelationState& first_;
  Patience patience_;
  std::vector<RelationId> changed_;
};

}  // namespace

bool has_changed(const Frame& frame, RelationId relation) {
  const std::shared_ptr<Change>& change = frame.relations[relation]->change;
  return change && !change->is_empty();
}

bool follow_changes(Executor& executor, const Stage& stage) {
  if (!stage.upkeep) return false;
  const Frame& frame = executor.partitions().first();
  try {
    return Follower(executor, stage).follow();
  } catch (const Error&) {
    // Old rows and new ones may meet in ways that a fresh run never tries.
    if (std::ranges::any_of(stage.reads,
                            [&](RelationId read) { return frame.relations[read]->rewound != nullptr; }))
      throw;
    return false;
  }
}

void compute_again(Executor& executor, const Stage& stage,
                   std::span<const std::shared_ptr<RelationState>> before,
                   FunctionRef<bool(RelationId)> is_compared) {
  Frame& frame = executor.partitions().first();
  const Schedule& schedule = frame.context.schedule;
  const bool ranks_supersteps =
      stage.upkeep && before.front()->ranks && !schedule.upkeeps[*stage.upkeep].start;
  for (const std::shared_ptr<RelationState>& old : before) {
    old->ranks.reset();
    for (std::unique_ptr<Store>& scratch : std::span(old->stores).subspan(1)) scratch.reset();
    if (old->stores.front()) old->stores.front()->drop_join_indexes();
  }
  Executor own = executor;
  if (ranks_supersteps) {
    own.observe_advances([&](RelationId relation) {
      if (!frame.relations[relation]->ranks) start_ranks(frame, stage);
      rank_working_set(frame, stage, relation);
    });
  }
  own.run(stage.ops);
  RelationState& first = *frame.relations[stage.writes.front()];
  first.seconds = before.front()->seconds;
  first.hopeless_rows = before.front()->hopeless_rows;
  for (size_t position = 0; position < before.size(); ++position) {
    const RelationId relation = stage.writes[position];
    Change& change = change_of(frame, relation);
    if (!is_compared(relation)) {
      change.stop_listing();
      continue;
    }
    Store& now = frame.store({relation});
    if (before[position]->change) change.note(*before[position]->change);
    change.note_difference(*before[position]->stores.front(), now, most_followed_rows(now.row_count()));
    change.settle(now);
  }
}

void undo_rewinding(RelationState& state) {
  if (!state.rewound) return;
  Store& store = *state.stores.front();
  store.touch();
  store.erase(state.rewound->removed());
  store.add_all(state.rewound->added(), store.layout().all_columns());
  store.touch();
  state.rewound.reset();
}

}  // namespace gyre
