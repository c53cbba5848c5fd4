#pragma once

#include "runtime/checkpoint/transfer.h"

namespace gyre::checkpoint {

/// Whether the relation has a working set between two supersteps of the loop.
bool has_working_set(const Loop& loop, RelationId relation);

/// Restores one relation of a loop's state, and rebuilds what the loop keeps beside its rows.
void restore_loop_state(Partitions& partitions, const Transfer& transfer, const Loop& loop,
                        RelationId relation, const SavedRelation& saved);

}  // namespace gyre::checkpoint
