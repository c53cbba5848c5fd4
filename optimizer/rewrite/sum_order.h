#pragma once

#include "optimizer/rewrite/keep_rules.h"

namespace gyre {

/// If the group's rules have skeletons, returns strata that compute each key once, after those that it needs.
/// The group then only copies their results, unless its data has a cycle. Otherwise this does nothing.
std::vector<logical::Stratum> sum_in_order(logical::Group& group, Rewritten& rewritten, const Keys& keys);

}  // namespace gyre
