// Which relations may change between runs, and which groups can follow a change.
#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Those whose base rows may change, and all that depend on them.
RelationSet changing_relations(const Rewritten& rewritten);

/// Whether the group is one relation that has exactly its base rows.
bool is_base(const Rewritten& rewritten, const logical::Group& group);

/// For the relations that change:
/// - If one has rules or `keep`, its base rows move to a helper, which a rule copies. That a row is given is
///   then a derivation like any other.
/// - If one has a sum of floats for each key, it gets `keep`. Its rows are then found by their keys.
/// - If a rule computes all of its head, a helper holds the operands too, by which a row is confirmed.
void prepare_for_changes(Rewritten& rewritten);

/// Why any change makes it compute the group again, in the user's terms.
std::optional<std::string> why_not_followed(const Rewritten& rewritten, const logical::Group& group);

/// An atom within an aggregate, and how to find the groups that a row of it takes part in.
struct AggregatedAtom {
  const logical::Atom* atom = nullptr;
  /// Positive atoms of the aggregates around it, which link it to the outer variables.
  logical::Literals links;
  /// The outer variables that they bind. Without any, a row may concern every group.
  logical::VariableSet group;
};
std::vector<AggregatedAtom> aggregated_atoms(const logical::Rule& rule);

/// A line for each part of the program that is computed again when an input changes, with the reason.
std::vector<std::string> describe_recomputation(Rewritten rewritten);

}  // namespace gyre
