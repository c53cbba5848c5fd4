// Brings a stage up to date after what it reads has changed. It is for a single partition.
#pragma once

#include "runtime/exec/executor.h"

namespace gyre {

bool has_changed(const Frame& frame, RelationId relation);

/// Changes the stage's relations as the changes of its reads demand, and notes how in their own. Returns
/// false if it cannot, or if that takes too long. They must then be computed again.
bool follow_changes(Executor& executor, const Stage& stage);

/// Computes the stage into empty relations. Each one that `is_compared` gets a change: from the state that
/// the readers of its predecessor in `before` know.
void compute_again(Executor& executor, const Stage& stage,
                   std::span<const std::shared_ptr<RelationState>> before,
                   FunctionRef<bool(RelationId)> is_compared);

/// Brings a relation back to its present rows, if a failure has left it with earlier ones.
void undo_rewinding(RelationState& state);

}  // namespace gyre
