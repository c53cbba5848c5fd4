// The relations that a split adds to a program.
#pragma once

#include "compiler/farm/split.h"
#include "compiler/farm/standings.h"

namespace gyre::farm {

class Helpers {
 public:
  Helpers(Rewritten& rewritten, Standings& standings, RelationId batch)
      : rewritten_(rewritten), standings_(standings), batch_(batch) {}

  /// Limits a scope to the batch, unless its driver is limited already.
  void limit_to_batch(Scope& scope, const Driver& driver, SourceSpan span) const;

  /// A relation with these rules, whatever their heads say. Its columns are the first rule's arguments.
  RelationId derive(const std::string& name, std::vector<logical::Rule> rules);
  /// Returns the relation in which the coordinator has all batches' rows of `source`.
  RelationId collect(RelationId source, const Reduction& reduction);

  /// Takes the groups that were added since the last call, in an order of evaluation.
  std::vector<logical::Group> take_groups() { return std::exchange(groups_, {}); }
  /// Each result, after the output of the workers' program that gives it.
  [[nodiscard]] const std::vector<std::pair<OutputDirective, Reduced>>& collected() const {
    return collected_;
  }

 private:
  RelationId add(const std::string& name, std::vector<Attribute> columns, SourceSpan span);

  Rewritten& rewritten_;
  Standings& standings_;
  RelationId batch_;
  std::vector<logical::Group> groups_;
  std::vector<std::pair<OutputDirective, Reduced>> collected_;
};

/// A rule with the variables of `like`, whose head has `arguments` and whose relation is still to be set.
logical::Rule rule_like(const logical::Rule& like, std::span<const logical::VariableId> arguments,
                        Scope body);

}  // namespace gyre::farm
