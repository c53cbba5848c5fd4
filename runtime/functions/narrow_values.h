// Numeric values in the 32 bits of a functor that was written for a default Soufflé.
#pragma once

#include <cmath>
#include <optional>
#include <utility>

#include "runtime/base/value.h"

namespace gyre {

/// The value's 32 bits, if it fits. A float is rounded, but never to zero or infinity.
inline std::optional<uint32_t> narrowed(Word value, Kind kind) {
  if (kind == Kind::Float) {
    const double wide = to_float(value);
    const auto rounded = static_cast<float>(wide);
    if (rounded != wide && (rounded == 0 || std::isinf(rounded))) return std::nullopt;
    return std::bit_cast<uint32_t>(rounded);
  }
  const bool fits =
      kind == Kind::Unsigned ? std::in_range<uint32_t>(value) : std::in_range<int32_t>(to_number(value));
  return fits ? std::optional(static_cast<uint32_t>(value)) : std::nullopt;
}

inline Word widened(uint32_t bits, Kind kind) {
  if (kind == Kind::Float) return from_float(std::bit_cast<float>(bits));
  return kind == Kind::Number ? from_number(static_cast<int32_t>(bits)) : bits;
}

}  // namespace gyre
