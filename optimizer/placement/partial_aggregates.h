#pragma once

#include "optimizer/placement/options.h"

namespace gyre {

/// Computes a correlated aggregate of a block in two steps, where that costs less than bringing its inputs
/// together: each partition aggregates its own share, and the partial results are exchanged and combined.
/// The aggregate must be no mean, nothing in it may fail, and one of its atoms must have all outer variables.
void aggregate_partially(Rewritten& rewritten, const PlacementSetting& setting);

}  // namespace gyre
