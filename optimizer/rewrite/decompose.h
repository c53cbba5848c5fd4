#pragma once

#include <functional>

#include "optimizer/plan/usage.h"

namespace gyre {

/// Splits recursion with a pivot into one fixpoint for each of its values, a unit, where everything that
/// reads the result can take it a unit at a time. The whole relation is then never held.
/// `can_run_anywhere` is asked about the rules of the recursion and of its readers.
void decompose_fixpoints(Rewritten& rewritten, RelationSet held_whole,
                         const std::function<bool(const RuleSet&)>& can_run_anywhere);

}  // namespace gyre
