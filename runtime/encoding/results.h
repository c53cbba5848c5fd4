// Between the codes of a store and rows of values.
#pragma once

#include <optional>

#include "runtime/encoding/base_rows.h"
#include "runtime/io/rows.h"

namespace gyre {

io::BatchProducer decoded(RowSource source, const RelationLayout& layout, const Environment& environment,
                          size_t chunks_per_batch = 1);

/// A value that a column's dictionary lacks becomes `kNoId`.
Chunk encoded(std::span<const Word> words, size_t count, const std::vector<ColumnLayout>& columns,
              const Environment& environment, ChunkBuffer& buffer);

BaseRows base_rows_of(Store& store, Environment& environment);

/// A store's rows as values: by `order`, then by the columns from left to right, and at most `limit`.
/// The store must stay as it is while they are read.
io::BatchProducer ordered_rows(Store& store, Environment& environment, const std::vector<SortKey>& order,
                               std::optional<uint64_t> limit);

}  // namespace gyre
