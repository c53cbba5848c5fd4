#pragma once

#include <optional>

#include "runtime/base/declarations.h"

namespace gyre::farm {

/// What one counts for in the first of the two terms of an integer sum.
constexpr int64_t kUpperWeight = int64_t{1} << 32U;

/// How the batches' rows of one relation become those of all units. With neither member, it is their union.
struct Reduction {
  std::optional<Keep> keep;
  /// The last two columns are terms of a sum for the key in the others. In the result, the first of the two
  /// only tells a key's rows apart, and the second adds up to the total: exactly if that fits, and otherwise
  /// to a value that overflows too and wraps to the same.
  bool sums = false;
};

}  // namespace gyre::farm
