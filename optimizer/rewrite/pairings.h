#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Where a relation pairs all rows of some atoms that pass an inequality, gives its readers its body in its
/// place. They can then search for the few pairs that they need. Rules must be normalized, and stay so.
void substitute_pairings(Rewritten& rewritten);

}  // namespace gyre
