// Where all relations of a recursion have `keep sum`, and totals go only into totals, its keys and
// derivations do not depend on them. A plain recursion finds those, and the totals may then be computed in
// any order.
#pragma once

#include "optimizer/rewrite/keep_rules.h"

namespace gyre {

/// A summed column at one key.
struct Total {
  RelationId relation;
  uint32_t column = 0;
  Expressions key;
};

/// A rule, with the totals taken out of it.
struct Skeleton {
  logical::Rule rule;      ///< With all columns named.
  logical::Rule for_keys;  ///< Its atoms of the group, and its head, have only their keys.
  std::map<logical::VariableId, Total> reads;
  /// What it computes from those, in an order of evaluation.
  std::vector<std::pair<logical::VariableId, logical::Expression>> definitions;
};

/// One for each rule; or nothing if the group is not of that kind.
std::optional<std::vector<Skeleton>> skeletons_of(const logical::Group& group,
                                                  const logical::Program& program);

/// Adds a relation of keys for each of the group's, in their order, and returns the recursion of those. The
/// skeletons' rules for keys then read and derive them.
logical::Group derive_keys(const logical::Group& group, std::vector<Skeleton>& skeletons,
                           Rewritten& rewritten);

}  // namespace gyre
