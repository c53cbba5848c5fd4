#pragma once

#include "runtime/exec/supersteps.h"

namespace gyre {

/// Supersteps, for a loop without microsteps. Otherwise those run from the start, or take over once
/// supersteps have improved the same keys many times. If they give up, supersteps go on. If those then
/// improve the same keys many times, microsteps get a last turn, in topological order.
std::unique_ptr<LoopStrategy> strategy_for(Executor& executor, const Loop& loop,
                                           const Checkpoints* checkpoints);

/// Whether the loop's microsteps may run in topological order. A partition cannot order keys that lead to
/// those of others.
bool can_order_keys(const Schedule& schedule, const Loop& loop);

/// Whether the relation keeps one of its `timing_sensitive` values, in any partition.
bool depends_on_timing(const Partitions& partitions, RelationId relation);

}  // namespace gyre
