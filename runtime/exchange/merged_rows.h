#pragma once

#include <optional>

#include "runtime/cluster/cluster.h"
#include "runtime/io/rows.h"
#include "runtime/storage/store.h"

namespace gyre {

/// As `ordered_rows`, for a relation of which each process has a part in `own`. The first process merges the
/// parts as they arrive, and holds a few batches of each.
///
/// Reading is a collective. On the other processes, the first `read` serves until the end, and gives no rows.
io::BatchProducer merged_rows(Store& own, const Cluster& cluster, Environment& environment,
                              const std::vector<SortKey>& order, std::optional<uint64_t> limit);

}  // namespace gyre
