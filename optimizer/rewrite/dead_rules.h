#pragma once

#include "optimizer/rewrite/usage.h"

namespace gyre {

/// Removes the groups and blocks that no wanted relation depends on, so that they have no say in the layouts.
/// Their relations stay declared, in no group.
void remove_dead_rules(Rewritten& rewritten, RelationSet wanted);

}  // namespace gyre
