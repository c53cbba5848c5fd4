#pragma once

#include "optimizer/rewrite/keep_rules.h"

namespace gyre {

/// A recursion of sums as a plain recursion that finds their keys, and equations for their totals. Nothing
/// unless its rules have skeletons, and compute polynomials of the totals that they read.
std::optional<std::vector<logical::Group>> as_equations(const logical::Group& group, Rewritten& rewritten,
                                                        const Keys& keys);

}  // namespace gyre
