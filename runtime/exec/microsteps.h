#pragma once

#include "runtime/exec/checkpoints.h"
#include "runtime/exec/ranking.h"

namespace gyre {

/// Follows the working set of a monotone loop to its end within one partition, a few rows at a time and best
/// value first, updating the solution set in place. Rows for other partitions go to the loop's outbox. With
/// `key_order`, from `rank_topologically`, it takes them in that order instead.
///
/// With `checkpoints` it pauses when they want a boundary, and its working set is then what it has yet to
/// follow.
///
/// Returns false if it gave up, which leaves rows that it has not followed: when rows keep getting better
/// than those they came from, as with negative weights, when it follows the same keys many times, or when an
/// operation failed on a row that supersteps might never have seen.
bool drain_microsteps(Frame& frame, Partitions& partitions, const Loop& loop, const Ranking* key_order,
                      FunctionRef<void(const SuperstepProfile&)> on_round, const Checkpoints* checkpoints);

}  // namespace gyre
