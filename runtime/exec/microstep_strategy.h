#pragma once

#include "runtime/exec/supersteps.h"

namespace gyre {

/// Microsteps run from the start, or take over once
/// supersteps have improved the same keys many times. If they give up, supersteps go on. If those then
/// improve the same keys many times, microsteps get a last turn, in topological order.
std::unique_ptr<LoopStrategy> microstep_strategy(Executor& executor, const Loop& loop,
                                                 const Checkpoints* checkpoints);

/// Whether the loop's microsteps may run in topological order. A partition cannot order keys that lead to
/// those of others.
bool can_order_keys(const Schedule& schedule, const Loop& loop);

/// How many of the relation's `timing_sensitive` values these rows of it keep.
uint64_t count_timing_sensitive(const ScheduledRelation& relation, Store& rows);

}  // namespace gyre
