#pragma once

#include "optimizer/placement/sizes.h"
#include "runtime/exec/base_rows.h"

namespace gyre {

/// Counts the rows, and estimates each column's distinct values to within a few percent.
Size measure_size(const BaseRows& rows, size_t arity);

}  // namespace gyre
