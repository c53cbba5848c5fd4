#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Removes the groups and blocks that no wanted relation depends on. Their relations stay declared, in no
/// group.
void remove_dead_rules(Rewritten& rewritten);

}  // namespace gyre
