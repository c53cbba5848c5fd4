#pragma once

#include "optimizer/rewrite/usage.h"

namespace gyre {

/// Makes a closure that joins two paths extend a path by one step instead, which derives each row far less
/// often and gives the recursion a pivot.
void linearize_closures(Rewritten& rewritten);

}  // namespace gyre
