#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Whether the rule is `r(x, z, ...) :- left(x, y, ...), right(y, z, ...)` for some two columns, with a
/// variable of its own in each other column, which is the same in all three.
bool is_transitive(const logical::Rule& rule, const logical::Atom& left, const logical::Atom& right);

/// Makes a closure that joins two paths extend a path by one step instead, which derives each row far less
/// often and gives the recursion a pivot.
void linearize_closures(Rewritten& rewritten);

}  // namespace gyre
