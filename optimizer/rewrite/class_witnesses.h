#pragma once

#include "optimizer/plan/rewritten.h"

namespace gyre {

/// `same(x, y) :- has(x, k), has(y, k).` pairs each `x` with each `y` of a key, but an `eqrel` needs only
/// enough pairs to connect them. So each side chooses one witness for each key, and is paired with the
/// other's.
///
/// The group's `eqrel` relations must have been lowered, and its rules must read their classes.
void pair_with_witnesses(Rewritten& rewritten, logical::Group& group);

}  // namespace gyre
