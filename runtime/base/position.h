#pragma once

#include <cstdint>

namespace gyre {

/// How far the outermost operator of a stage has come.
struct Position {
  enum class Kind : uint8_t {
    Supersteps,
    Microsteps,  ///< It may hold rows that supersteps would never have derived.
    Units,       ///< Of a ForEach, in the order of their values.
  };
  Kind kind = Kind::Supersteps;
  uint64_t done = 0;
  friend bool operator==(const Position&, const Position&) = default;
};

}  // namespace gyre
