#pragma once

#include <limits>
#include <set>

#include "optimizer/placement/sizes.h"

namespace gyre {

struct PlacementOptions {
  InputSizes inputs;
  std::set<uint64_t> frequent;  ///< The `placement_hash`es of the inputs' frequent values.
  double memory = std::numeric_limits<double>::infinity();  ///< The bytes that each process may use.
  /// Without it, each relation is hashed on its first column, and copies are made anew in each superstep.
  bool propagates_properties = true;
  /// Forces the aggregates in blocks to be computed in parts, or all aggregates not to be.
  std::optional<bool> aggregates_partially;
};

/// What placement needs to know of the optimizer's options.
struct PlacementSetting {
  uint32_t partitions = 1;
  bool allows_microsteps = true;
  const PlacementOptions& options;
};

}  // namespace gyre
