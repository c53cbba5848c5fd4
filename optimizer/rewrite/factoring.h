// Asks a closure for values in a column that its recursion changes, as in `path(1, z)` with
// `path(x, z) :- edge(x, y), path(y, z)`. Such rules carry the other columns along untouched, so they can be
// run from the other end: a new relation holds the values that the asked ones lead to, and the other rules
// start from there. The column then passes through unchanged. The technique is known as factoring.
#pragma once

#include "optimizer/rewrite/asked.h"

namespace gyre {

/// Whether the group is one relation, and each recursive rule changes only this column, only the others, or
/// is `r(x, z) :- r(x, y), r(y, z)`. With `keep`, the rules must add up costs, and the caller must see to
/// their range.
bool can_factor(const Rewritten& rewritten, const logical::Group& group, uint32_t column);

/// The groups that compute the relation's rows with an asked value in the column that `pivots` gives for it.
/// Adds the new relation to `pivots`.
std::vector<logical::Group> factor(Rewritten& rewritten, logical::Group group, Pivots& pivots, Asked asked,
                                   bool as_one_group);

}  // namespace gyre
