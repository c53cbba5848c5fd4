// Rows of a recursion can derive each other in a circle, so having a derivation is not enough. A row is safe
// if it has one from rows of lower rank. One that has none loses its rank, which makes suspects of the rows
// that it derives. When that has died down, unranked rows that follow from ranked ones get new ranks. The
// rest are removed. KickStarter (Vora, Gupta and Xu, ASPLOS 2017) orders the vertices of a graph to the same
// end.
#include "runtime/exec/retraction.h"

#include "runtime/exec/noted_rows.h"

namespace gyre {
namespace {

using enum Version;

class Retraction {
 public:
  Retraction(Executor& executor, const Stage& stage)
      : executor_(executor),
        frame_(executor.partitions().first()),
        stage_(stage),
        upkeep_(frame_.context.schedule.upkeeps[stage.upkeep.value()]) {}

  void run() {
    if (!upkeep_.loop) {
      suspect([](RelationId, const CodeRow&) { return true; });
      select_unconfirmed();
    } else if (!frame_.relations[stage_.writes.front()]->ranks) {
      rank_from_the_start();
    } else {
      revoke_ranks();
      restore_ranks();
    }
    for (const RelationId relation : stage_.writes) {
      clear(frame_, {relation, Suspect});
      if (frame_.row_count({relation, Working}) == 0) continue;
      erase_working_set(frame_, relation);
      if (frame_.store({relation}).layout().merge == Merge::Same) continue;
      select(frame_, {relation, Working}, {relation, Suspect}, [](CodeRow&) { return true; });
    }
    executor_.run(upkeep_.refill);
  }

 private:
  using Test = FunctionRef<bool(RelationId, CodeRow&)>;

  [[nodiscard]] Ranks& ranks(RelationId relation) const { return *frame_.relations[relation]->ranks; }
  [[nodiscard]] Store& solution(RelationId relation) const { return frame_.store({relation}); }
  [[nodiscard]] bool is_held_unranked(RelationId relation, const CodeRow& row) const {
    return ranks(relation).of(row.data()) == Ranks::kUnranked && solution(relation).holds(row);
  }

  /// For each relation. Afterwards nothing is derived.
  size_t select_all(Version source, Version target, Test passes) {
    size_t rows = 0;
    for (const RelationId relation : stage_.writes) {
      rows += select(frame_, {relation, source}, {relation, target},
                     [&](CodeRow& row) { return passes(relation, row); });
      clear(frame_, {relation, Derived});
    }
    return rows;
  }

  /// Under `keep`, the best derived value hides the others, so a better one makes a suspect too.
  size_t suspect(Test may_depend) {
    return select_all(Derived, Suspect, [&](RelationId relation, CodeRow& row) {
      const Store& held = solution(relation);
      return (held.layout().values.empty() || upkeep_.may_round || held.merit(row) >= 0) &&
             held.find(row.data()) && may_depend(relation, row);
    });
  }

  /// Makes the suspects that cannot be confirmed the working set.
  size_t select_unconfirmed() {
    executor_.run(upkeep_.confirm);
    return select_all(Suspect, Working, [&](RelationId relation, CodeRow& row) {
      const std::unique_ptr<Store>& confirmed = frame_.slot({relation, Derived});
      return !confirmed || !confirmed->holds(row);
    });
  }

  /// Makes `target` the held rows whose ranks were revoked, and that have no new ones.
  void select_revoked(Version target) {
    for (const RelationId relation : stage_.writes) {
      clear(frame_, {relation, target});
      Store& revoked = *ranks(relation).revoked;
      if (revoked.row_count() == 0) continue;
      solution(relation).size();
      frame_.store({relation, target}).add_if(revoked.rows(), [&](CodeRow& row) {
        return is_held_unranked(relation, row);
      });
    }
  }

  void revoke_ranks() {
    // Rows that came since the last retraction may have replaced those that others were ranked by.
    select_revoked(Working);
    // Only a row of a higher rank can have relied on one that has lost its own.
    Cell lowest_reliant = 0;
    const auto may_rely = [&](RelationId relation, CodeRow& row) {
      const Cell rank = ranks(relation).of(row.data());
      return rank != Ranks::kUnranked && rank >= lowest_reliant;
    };
    executor_.run(upkeep_.spread);
    while (suspect(may_rely) > 0 && select_unconfirmed() > 0) {
      lowest_reliant = Ranks::kUnranked;
      for (const RelationId relation : stage_.writes) {
        if (frame_.row_count({relation, Working}) > 0)
          lowest_reliant =
              std::min(lowest_reliant, ranks(relation).revoke(frame_.store({relation, Working})) + 1);
      }
      executor_.run(upkeep_.spread);
    }
  }

  /// Ranks the derived rows, and all that follow from ranked ones.
  void rank_onwards() {
    const auto is_unranked = [&](RelationId relation, CodeRow& row) {
      return is_held_unranked(relation, row);
    };
    while (select_all(Derived, Working, is_unranked) > 0) {
      for (const RelationId relation : stage_.writes) rank_working_set(frame_, stage_, relation);
      executor_.run(upkeep_.spread);
      // The derivation's other premises may be unranked.
      if (!upkeep_.is_linear && select_all(Derived, Suspect, is_unranked) > 0) executor_.run(upkeep_.confirm);
    }
  }

  /// Leaves the rows that stay unranked in the working set.
  void restore_ranks() {
    select_revoked(Suspect);
    executor_.run(upkeep_.confirm);
    rank_onwards();
    select_revoked(Working);
    for (const RelationId relation : stage_.writes) ranks(relation).revoked->clear();
  }

  /// Likewise.
  void rank_from_the_start() {
    start_ranks(frame_, stage_);
    for (const RelationId relation : stage_.writes) clear(frame_, {relation, Derived});
    executor_.run(upkeep_.start.value());
    rank_onwards();
    select_all(Solution, Working, [&](RelationId relation, CodeRow& row) {
      return ranks(relation).of(row.data()) == Ranks::kUnranked;
    });
  }

  Executor& executor_;
  Frame& frame_;
  const Stage& stage_;
  const Upkeep& upkeep_;
};

}  // namespace

void retract(Executor& executor, const Stage& stage) { Retraction(executor, stage).run(); }

void start_ranks(Frame& frame, const Stage& stage) {
  for (const RelationId relation : stage.writes) {
    frame.relations[relation]->ranks =
        std::make_unique<Ranks>(frame.context.environment, frame.context.schedule.relations[relation].layout);
  }
}

void rank_working_set(Frame& frame, const Stage& stage, RelationId relation) {
  if (frame.row_count({relation, Working}) == 0) return;
  frame.relations[relation]->ranks->assign(frame.store({relation, Working}),
                                           frame.relations[stage.writes.front()]->ranks->next_rank++);
}

}  // namespace gyre
