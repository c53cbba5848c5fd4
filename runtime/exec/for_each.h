#pragma once

#include "runtime/exec/executor.h"

namespace gyre {

/// Runs a decomposed fixpoint: one independent instance for each unit, on one of the partitions.
void run_for_each(Executor& executor, const ForEach& each, const OutputStream& stream);

}  // namespace gyre
