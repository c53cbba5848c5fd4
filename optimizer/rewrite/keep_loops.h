// Recursions through `keep sum` and `keep N` as `.iterate` blocks. Their relations are ordinary, and have
// neither facts nor input.
#pragma once

#include "optimizer/rewrite/keep_rules.h"

namespace gyre {

/// With a sum, each superstep computes all relations anew.
std::vector<logical::Stratum> recomputing_loop(logical::Group group, Rewritten& rewritten, const Keys& keys);

/// Without one, it merges in what follows from the last superstep's new rows.
std::vector<logical::Stratum> merging_loop(logical::Group group, Rewritten& rewritten);

}  // namespace gyre
