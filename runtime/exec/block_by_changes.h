#pragma once

#include "runtime/exec/loop_strategy.h"

namespace gyre {

/// For a block with `by_changes`. Supersteps compute everything until few rows of the states change. From
/// then on they follow those rows, for as long as that is quicker.
std::unique_ptr<LoopStrategy> block_by_changes(Executor& executor, const Loop& loop);

}  // namespace gyre
