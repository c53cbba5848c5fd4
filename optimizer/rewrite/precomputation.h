#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// The last column of a relation that keeps its rows' least heights. Its rules are monotone, so it does not
/// matter when their rows arrive.
constexpr std::string_view kHeightColumn = "#height";

/// Moves a part of a body into a relation of its own, where an index of that saves passing over all its rows
/// for each binding of the rest: an atom with the keys that are computed from it or with its classes, or the
/// rows of an aggregate that has a bound.
void precompute_parts(Rewritten& rewritten);

}  // namespace gyre
