#pragma once

#include "optimizer/rewrite/keep_rules.h"

namespace gyre {

/// A recursion of sums as a plain recursion that finds their keys, and equations for their totals. Nothing
/// unless all its relations have `keep sum`, and totals go only into totals, by way of polynomials. Then the
/// derivations are the same in every superstep once they appear, so the order of the work does not matter.
std::optional<std::vector<logical::Group>> as_equations(const logical::Group& group, Rewritten& rewritten,
                                                        const Keys& keys);

}  // namespace gyre
