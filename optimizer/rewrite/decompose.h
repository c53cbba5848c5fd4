#pragma once

#include "optimizer/rewrite/usage.h"

namespace gyre {

/// Splits recursion with a pivot into one fixpoint for each of its values, a unit, where everything that
/// reads the result can take it a unit at a time. The whole relation is then never held.
void decompose_fixpoints(Rewritten& rewritten, const std::vector<RelationId>& also_wanted, bool may_stream);

}  // namespace gyre
