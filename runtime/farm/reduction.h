#pragma once

#include <optional>

#include "runtime/base/declarations.h"

namespace gyre::farm {

/// How the batches' rows of one relation become those of all units. With neither member, it is their union.
struct Reduction {
  std::optional<Keep> keep;
  /// The last two columns are terms of a sum for the key in the others. In the result, the first of the two
  /// only tells a key's rows apart, and the second adds up to the exact total, whether that fits or not.
  bool sums = false;
};

}  // namespace gyre::farm
