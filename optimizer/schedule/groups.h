#pragma once

#include "optimizer/schedule/optimize.h"
#include "optimizer/schedule/tasks.h"

namespace gyre {

/// Turns one group into operators. A recursive one is rewritten semi-naively: a rule gets a version for each
/// recursive atom, in which that atom reads the working set.
class GroupScheduler {
 public:
  GroupScheduler(Plan& plan, const logical::Group& group, const OptimizerOptions& options,
                 LoopSetting setting);

  /// Computes the group's relations, starting from empty stores.
  Ops compute();

  /// Brings them up to date after they and `may_grow` gained rows. Nothing if that is not sure to give what
  /// `compute` would. Call it after `compute`.
  std::optional<Ops> resume(const std::vector<RelationId>& may_grow);

 private:
  [[nodiscard]] std::vector<const logical::Atom*> recursive_atoms(const logical::Rule& rule) const;
  [[nodiscard]] std::optional<Copy> as_copy(const logical::Rule& rule, Version source, Version target) const;
  Op derive(size_t rule, Version target, const logical::Atom* fresh = nullptr);
  Ops seed_base_rows(Version target) const;
  Loop make_loop();
  void choose_strategy(Loop& loop);
  void add_subsumption(Ops& step);
  void add_versions(size_t rule, Strategy strategy, Loop& loop);

  Plan& plan_;
  const logical::Group& group_;
  const OptimizerOptions& options_;
  std::vector<RuleTasks> tasks_;
  std::optional<Loop> loop_;
  bool has_microsteps_ = false;
  bool needs_small_values_ = false;
};

inline void append(Ops& ops, Ops more) { std::ranges::move(more, std::back_inserter(ops)); }

}  // namespace gyre
