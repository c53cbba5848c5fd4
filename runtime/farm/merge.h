// Puts the batches' files of one output in order, holding only a block of each of a few at a time.
#pragma once

#include "runtime/base/declarations.h"
#include "runtime/checkpoint/format/part.h"

namespace gyre::farm {

/// Each run is in the output's order. Gives their distinct rows in that order, up to its limit, as often as
/// it is read. Very many runs are first merged into fewer files in `folder`, which stay there.
io::BatchProducer merge_runs(const std::filesystem::path& folder, checkpoint::Parts runs,
                             const OutputDirective& output, RowType type, const Cancellation& cancellation);

}  // namespace gyre::farm
