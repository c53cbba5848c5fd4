#pragma once

#include "optimizer/placement/options.h"
#include "runtime/cluster/cluster.h"
#include "runtime/encoding/base_rows.h"
#include "runtime/io/rows.h"

namespace gyre {

/// A collective that measures an input, of which each process has a share in `rows`. It counts the rows,
/// estimates each column's distinct values to within a few percent, and finds the values that are too
/// frequent for one of `partitions`. Those are added to `frequent`. All processes get the same figures.
Size measure_size(const BaseRows& rows, const Schema& schema, const io::Context& context,
                  const Cluster& cluster, uint32_t partitions, std::set<uint64_t>& frequent);

}  // namespace gyre
