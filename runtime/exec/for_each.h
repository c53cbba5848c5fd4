#pragma once

#include "runtime/exec/executor.h"

namespace gyre {

/// Runs a decomposed fixpoint: one independent instance for each unit that the frame holds.
void run_for_each(Frame& frame, const ForEach& each, const OutputStream& stream, Checkpoints* checkpoints);

}  // namespace gyre
