#pragma once

#include "optimizer/placement/options.h"
#include "optimizer/plan/plan.h"

namespace gyre {

/// Turns a plan for one partition into one for several: places each relation, makes rules read the copies
/// that they need, and adds the exchanges, each as far outside the loops as its source allows.
void add_exchanges(Plan& plan, const PlacementSetting& setting);

}  // namespace gyre
