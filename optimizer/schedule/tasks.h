#pragma once

#include "optimizer/plan/plan.h"

namespace gyre {

/// How the loops around a rule treat the relations that it reads.
struct LoopSetting {
  std::vector<RelationId> live;
  std::vector<RelationId> replaced;
  double expected_runs = 1;
  std::vector<std::pair<RelationId, uint32_t>> indexed_later;
};

/// Adds the tasks of one rule to a plan: its versions, and the preludes and audits that they share.
class RuleTasks {
 public:
  RuleTasks(Plan& plan, const logical::Rule& rule, LoopSetting setting);

  /// A version in which `delta`, if any, reads the working set.
  TaskId add(Sink sink, const logical::Atom* delta = nullptr);

  /// A version for an Upkeep. See Query for the last three.
  TaskId add_for_change(Read target, const logical::Atom* delta, Version delta_version,
                        std::vector<const logical::Atom*> premises = {});

 private:
  /// `guards` are the literals of the enclosing scopes that must hold for a failure within to count.
  void add_helpers(const std::vector<logical::Literal>& scope, const logical::Literals& guards,
                   const logical::VariableSet& bound);
  TaskId add_task(Sink sink, Query query);
  void note_reads(const logical::Literal& literal, const Query& query, Task& task) const;

  Plan& plan_;
  const logical::Rule& rule_;
  LoopSetting setting_;
  std::string text_;
  Excerpt where_;
  std::shared_ptr<RuleHelpers> helpers_ = std::make_shared<RuleHelpers>();
};

}  // namespace gyre
