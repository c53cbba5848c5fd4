// The optimizer's result: the runtime's schedule, and for each of its tasks the query that it stands for.
#pragma once

#include <deque>
#include <memory>

#include "optimizer/plan/rewritten.h"
#include "runtime/base/value_pool.h"

namespace gyre {

/// The tasks that all versions of one rule share.
struct RuleHelpers {
  /// Aggregates that read no outer variable. They are computed beforehand, in parallel.
  std::map<const logical::Literal*, TaskId> preludes;

  struct Audit {
    TaskId task;
    logical::Literals guards;  ///< A failure is an error only under a binding that satisfies all of these.
  };
  std::map<const logical::Literal*, Audit> audits;
};

/// A conjunction of a rule's literals, in no order yet. Its task says where the bindings go.
struct Query {
  const logical::Rule* rule = nullptr;
  std::shared_ptr<const RuleHelpers> helpers;
  logical::Literals body;
  const logical::Atom* delta = nullptr;  ///< Reads `delta_version`, and not the solution set.
  Version delta_version = Version::Working;
  /// Each of these must have a lower rank than `delta`. They have no wildcard in their keys.
  std::vector<const logical::Atom*> premises;
  bool follows_change = false;                ///< It is part of an Upkeep.
  const logical::Aggregate* fold = nullptr;   ///< Of a prelude.
  const logical::Literal* audited = nullptr;  ///< Of an audit.
  /// Relations that are merged into between runs of the task, and those that are replaced.
  std::vector<RelationId> live;
  std::vector<RelationId> replaced;
  double expected_runs = 1;
  /// Columns by which the loop that this task seeds will index a relation anyway.
  std::vector<std::pair<RelationId, uint32_t>> indexed_later;

  [[nodiscard]] Read read_of(const logical::Atom& atom) const {
    return {atom.relation, &atom == delta ? delta_version : Version::Solution};
  }
};

/// Queries point into the program, so a plan stays where it was made.
struct Plan {
  Plan(Rewritten program, const ValuePool& values) : rewritten(std::move(program)), pool(values) {}
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  Rewritten rewritten;
  const ValuePool& pool;
  Schedule schedule;
  IdVector<TaskId, Query> queries;
  std::deque<logical::Rule> upkeep_rules;  ///< Made from the program's, and no part of it.
  IdVector<RelationId, RelationLayout> set_layouts;
  IdVector<RelationId, uint8_t> is_derived;  ///< Whether it has rules.

  [[nodiscard]] const logical::Program& program() const { return rewritten.program; }
  [[nodiscard]] const RelationLayout& layout_of(Read read) const {
    const RelationLayout& layout = schedule.relations[read.relation].layout;
    return is_laid_out_as_set(layout, read.version) ? set_layouts[read.relation] : layout;
  }
};

}  // namespace gyre
