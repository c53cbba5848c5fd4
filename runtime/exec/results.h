#pragma once

#include <optional>

#include "runtime/io/rows.h"
#include "runtime/storage/store.h"

namespace gyre {

/// A store's rows as values: by `order`, then by the columns from left to right, and at most `limit`.
/// The store must stay as it is while they are read.
io::BatchProducer ordered_rows(Store& store, Environment& environment, const std::vector<SortKey>& order,
                               std::optional<uint64_t> limit);

}  // namespace gyre
