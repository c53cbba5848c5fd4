// Partial aggregation: the rows of all units are never brought together. Each unit, batch or partition
// aggregates its own, and the rule that needed them all combines those results.
#pragma once

#include "optimizer/split/cross_unit.h"

namespace gyre {

/// Each batch derives `source`. Their rows merge by `keep`, or else unite, and are then those of `target`.
struct Reduction {
  RelationId source;
  RelationId target;
  std::optional<Keep> keep;
};

/// Adds the relations that batches compute, and those that their rows are reduced to.
class PartialResults {
 public:
  /// `batch` lists a batch's units. Without it, a batch is one unit, and rules read only PerUnit rows of it.
  PartialResults(Rewritten& rewritten, Dependences& dependences, std::optional<RelationId> batch = {})
      : rewritten_(rewritten), dependences_(dependences), batch_(batch) {}

  /// Makes the rule read reduced relations in place of `reads`, none of which may be coupled.
  void combine(logical::Rule& rule, const CrossUnitReads& reads);

  /// Limits a scope to the batch, unless `source` is limited already.
  void limit_to_batch(Scope& scope, const UnitAtom& source, SourceSpan span) const;

  /// A helper of the rule's head that has this rule. Its columns are the rule's arguments.
  RelationId derive(const std::string& name, logical::Rule rule);
  /// Returns the target of a new Reduction. It gets a group without rules.
  RelationId collect(RelationId source, const std::optional<Keep>& keep);

  /// Takes the groups that were added since the last call, in an order of evaluation.
  std::vector<logical::Group> take_groups() { return std::exchange(groups_, {}); }
  [[nodiscard]] const std::vector<Reduction>& reductions() const { return reductions_; }

 private:
  class Parts;

  logical::Literal project(const logical::Literal& literal, const logical::Rule& rule);
  Scope from_counts(const Tally& tally, logical::Rule& rule);

  Rewritten& rewritten_;
  Dependences& dependences_;
  std::optional<RelationId> batch_;
  std::vector<logical::Group> groups_;
  std::vector<Reduction> reductions_;
};

/// For a Reduction by Merge::Sum: adds the relation that is to take its merged rows, and returns that with
/// the rules that derive the target from there. The target's last column then adds up to each total, or
/// overflows.
std::pair<RelationId, std::vector<logical::Rule>> add_totals(Rewritten& rewritten,
                                                             const Reduction& reduction);

/// The simpler form, for parts that are not reduced but kept apart by a column: makes the aggregate range
/// over the rows (its outer variables, `apart`, `part`) of `parts`. It must be no mean, and no part may
/// overflow.
void combine_parts(logical::Literal& literal, const logical::Rule& rule, RelationId parts,
                   logical::Term apart, logical::VariableId part);

/// A rule with the head and the variables of `like`, and these arguments.
logical::Rule rule_like(const logical::Rule& like, std::span<const logical::VariableId> arguments,
                        Scope body);

}  // namespace gyre
