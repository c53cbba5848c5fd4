// Estimates about rows, from a sample of their chunks.
#pragma once

#include "runtime/schedule/cost.h"
#include "runtime/storage/chunk.h"

namespace gyre {

Spread sample_spread(const RowSource& source, std::span<const uint32_t> columns);

struct SampleSum {
  double sum = 0;
  double rows = 0;
};

/// Adds up what `weight` gives for the column's codes.
SampleSum sample_sum(const RowSource& source, uint32_t column, FunctionRef<int(Code)> weight);

}  // namespace gyre
