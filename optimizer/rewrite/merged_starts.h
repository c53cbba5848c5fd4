#pragma once

#include "optimizer/rewrite/asked.h"

namespace gyre {

/// In `seen(b) :- start(a), path(a, b)`, it does not matter which start leads to `b`, so one search from all
/// of them will do. Returns the groups that replace this one, without the column, and rewrites the reader.
/// Returns none unless the group has one such reader.
std::vector<logical::Group> merge_starts(Rewritten& rewritten, logical::Group& group, uint32_t column,
                                         const Sources& sources);

}  // namespace gyre
