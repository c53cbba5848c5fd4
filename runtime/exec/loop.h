#pragma once

#include "runtime/exec/executor.h"

namespace gyre {

/// The one loop driver: recursion and `.iterate`, by supersteps or by microsteps, on any partitions.
void run_loop(Executor& executor, const Loop& loop);

/// Whether the relation keeps one of its `timing_sensitive` values, in any partition.
bool depends_on_timing(const Partitions& partitions, RelationId relation);

}  // namespace gyre
