// Reads and shortens a log of base rows in which some batches remove.
#pragma once

#include "runtime/encoding/base_rows.h"

namespace gyre {

using BaseBatches = std::span<const std::shared_ptr<BaseBatch>>;

/// The rows of the batches as values, whether they add or remove.
RowSource words_of(BaseBatches batches);

/// Batches with the same effect on any log: first some that remove, then some that add.
BaseRows squashed(BaseBatches batches, Environment& environment);

/// The rows that the log leaves, in batches that only add.
BaseRows settled(BaseRows log, Environment& environment);

/// Whether so much of the log is changes that it is worth settling.
bool is_worth_settling(const BaseRows& log);

/// Whether the log ends in many small batches.
bool has_long_tail(const BaseRows& log);
BaseRows with_tail_squashed(const BaseRows& log, Environment& environment);

}  // namespace gyre
