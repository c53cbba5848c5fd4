#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Where every reader of a recursive relation limits a column to a constant, a parameter or the values of
/// other relations, computes only the rows with those values.
void push_constants(Rewritten& rewritten);

}  // namespace gyre
