#pragma once

#include "runtime/exec/executor.h"

namespace gyre {

/// The one loop driver: recursion and `.iterate`, by supersteps or by microsteps, on any partitions.
void run_loop(Executor& executor, const Loop& loop);

}  // namespace gyre
