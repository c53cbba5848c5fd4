#pragma once

#include "runtime/exec/loop_strategy.h"

namespace gyre {

/// The one loop driver: recursion and `.iterate`, by supersteps or by microsteps, on any partitions. Without
/// a `strategy`, it takes the one that the loop was planned for.
void run_loop(Executor& executor, const Loop& loop, LoopStrategy* strategy);

}  // namespace gyre
