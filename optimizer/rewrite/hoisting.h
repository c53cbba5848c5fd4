// Moves groups to an earlier place in the order of evaluation.
#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// The relations that cannot be finished before the group at `stratum`: its own, those that later blocks
/// compute, and all that depend on one of them.
RelationSet late_relations(const Rewritten& rewritten, size_t stratum);

/// Replaces the group at `stratum`, and moves before the new groups what they need of later ones. None of
/// that may be late.
void replace_group(Rewritten& rewritten, size_t stratum, std::vector<logical::Group> groups);

}  // namespace gyre
