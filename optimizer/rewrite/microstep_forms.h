// Two rewrites that give a recursion the form that microsteps need: one relation with `keep`. That goes
// through the same values as before, so the rewritten rules meet no row that could add an error.
#pragma once

#include "optimizer/plan/rewritten.h"

namespace gyre {

/// Where a recursion reads only the key and the compared column of a subsumption with ties, finds the best
/// values by a recursion with `keep`, and the tied rows afterwards. Subsumptions must not be lowered yet.
void postpone_ties(Rewritten& rewritten);

/// Where a recursion leads from a relation with `keep` through one other and back, puts the other's rule in
/// place of its atoms. If it is needed, it is computed afterwards.
void unfold_middle_relations(Rewritten& rewritten);

}  // namespace gyre
