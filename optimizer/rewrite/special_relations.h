#pragma once

#include "optimizer/plan/rewritten.h"

namespace gyre {

/// `r(k, a, _) <= r(k, b, _) :- b < a.` leaves, for each key, all rows that have the best value.
struct KeepWithTies {
  Columns columns;  ///< The key, and then the value.
  Merge merge = Merge::Least;
};

std::optional<KeepWithTies> as_keep_with_ties(const std::vector<logical::Subsumption>& subsumptions);

/// Expresses relations with subsumption and `eqrel` relations by plain ones with roles.
///
/// Under subsumption, one relation keeps all that was ever derived, and another lists what is subsumed; a
/// read is of the first without the second. If the subsumption is `keep` with ties, the second has each key's
/// best value instead, and a read joins the two. An `eqrel` keeps its classes, and a read joins two members
/// of one class. In both cases a last rule gives the declared relation its rows, if anyone asks for them.
void lower_special_relations(Rewritten& rewritten);

}  // namespace gyre
