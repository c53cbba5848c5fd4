// Asks a recursion for values in a column that it changes, as in `peer(1, r)` with
// `peer(l, r) :- edge(a, l), peer(a, b), edge(b, r)`. To derive the rows with `l` in that column, it needs
// those with `a`, so the asked values lead to more. The technique is known as magic sets.
#pragma once

#include "optimizer/rewrite/asked.h"

namespace gyre {

/// For each relation of a group, the column that is asked for, and the rules by which values lead to more.
struct Demand {
  Pivots columns;
  /// Their heads have no relation yet. The first atom, which has none either, is a value that was asked for.
  std::vector<logical::Rule> rules;
};

/// Nothing unless, in each recursive rule, a short chain of atoms outside the group leads from the head's
/// column to that of each atom of the group.
std::optional<Demand> find_demand(const Rewritten& rewritten, const logical::Group& group, uint32_t column);

/// Lets the group derive only rows with the asked values, and with those that they lead to. Returns the group
/// that lists them.
logical::Group restrict_to_demand(Rewritten& rewritten, logical::Group& group, Demand demand,
                                  Asked questions);

}  // namespace gyre
