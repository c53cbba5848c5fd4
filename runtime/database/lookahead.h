// Runs later stages on threads that would otherwise be idle.
#pragma once

#include <span>

#include "runtime/exec/frame.h"
#include "runtime/storage/parallel.h"

namespace gyre {

/// Must compute the stage, unless that has been done.
using StageTurn = FunctionRef<void(const Stage& stage, bool is_computed)>;

/// Gives each stage its turn: in order and one at a time, but on any thread. Meanwhile, other threads compute
/// later stages whose inputs are complete, into the relations of `frame`. Such a stage shows its progress and
/// raises its error only in its turn, and is given up if it would take much memory early.
void run_with_lookahead(std::span<const Stage* const> stages, Frame& frame, StageTurn take_turn);

}  // namespace gyre
