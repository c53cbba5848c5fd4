#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Where every reader of a recursive relation fixes a column to a constant, a parameter or a given list of
/// values, computes only the rows with those values.
void push_constants(Rewritten& rewritten);

}  // namespace gyre
