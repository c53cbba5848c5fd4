#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Whether the aggregate is a count that its scope requires to be 0.
bool counts_nothing(const logical::Aggregate& aggregate, const std::vector<logical::Literal>& scope);

/// Turns "no row lies between `a` and `b`" into "`b` is no further than the first row after `a`, or there is
/// none". The join then has a bound on `b`, and need not try every pair. Rules must be normalized.
void bound_by_nearest_rows(Rewritten& rewritten);

}  // namespace gyre
