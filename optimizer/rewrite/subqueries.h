#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Computes beforehand, each once, the parts of rule bodies that only ask whether some rows exist: those that
/// share no variable with the rest, and the ends of long joins whose variables go no further.
void extract_subqueries(Rewritten& rewritten);

}  // namespace gyre
