#pragma once

#include "runtime/exec/checkpoints.h"

namespace gyre {

/// Follows the working set of a monotone loop to its end within one partition, a few rows at a time and best
/// value first, updating the solution set in place. Rows for other partitions go to the loop's outbox.
///
/// With `checkpoints` it pauses when they want a boundary, and its working set is then what it has yet to
/// follow.
///
/// Returns false if it gave up, which leaves rows that it has not followed: when rows keep getting better
/// than those they came from, as with negative weights, or when an operation failed on a row that supersteps
/// might never have seen.
bool drain_microsteps(Frame& frame, Partitions& partitions, const Loop& loop,
                      FunctionRef<void(const SuperstepProfile&)> on_round, const Checkpoints* checkpoints);

}  // namespace gyre
