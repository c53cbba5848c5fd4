#pragma once

#include "runtime/exec/executor.h"

namespace gyre {

/// Removes the rows of a group that have no derivation left. Its Derived versions have what the lost
/// derivations gave. Afterwards they have what is still derived for the keys that `keep` has lost.
///
/// A recursion needs ranks, or else an Upkeep with `start`, by which it then gets them.
void retract(Executor& executor, const Stage& stage);

/// Gives each relation of the stage ranks, as yet for no row.
void start_ranks(Frame& frame, const Stage& stage);

/// Ranks the relation's working set above all other rows of the stage.
void rank_working_set(Frame& frame, const Stage& stage, RelationId relation);

}  // namespace gyre
