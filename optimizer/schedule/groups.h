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

  /// Of a recursive group, without its seed. Call it after `compute`.
  [[nodiscard]] const std::optional<Loop>& loop() const { return loop_; }

 private:
  [[nodiscard]] std::vector<const logical::Atom*> recursive_atoms(const logical::Rule& rule) const;
  [[nodiscard]] std::optional<Copy> as_copy(const logical::Rule& rule, Version target) const;
  Op derive(size_t rule, Version target);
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
