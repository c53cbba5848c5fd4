// Decides what a plan can use of a checkpoint, which another plan may have written.
#pragma once

#include "runtime/checkpoint/roster.h"

namespace gyre::checkpoint {

struct StageStart {
  bool computes = false;
  /// If it computes: its state, to go on from, or nothing. Otherwise those of its relations that are needed.
  std::vector<RelationId> restores;
};

/// One for each stage. What is needed and not saved is computed, and so is whatever might then not fit it.
std::vector<StageStart> plan_resumption(const Roster& roster, Manifest saved,
                                        const std::vector<RelationId>& wanted);

}  // namespace gyre::checkpoint
