// A closure that keeps the least cost of each path, as `d(x, z, c + w) :- edge(x, y, w), d(y, z, c)` does,
// can add its costs up from either end. That gives the same sums if they are integers, and can neither
// overflow nor go on for ever if each cost is from 0 to 2^30.
#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// The column of which the relation keeps the `min`, if that is one integer.
std::optional<uint32_t> cost_column(const logical::Relation& relation);

/// Moves the head's cost there from an equality, if it has no other use.
void put_cost_in_head(logical::Rule& rule, uint32_t cost);

/// The rule as it would be if the cost were a label that it passes on. Nothing unless it adds up the costs of
/// its two recursive atoms, or takes a constant or a column of another relation and adds that to the cost of
/// its recursive atom, if it has one.
std::optional<logical::Rule> with_cost_as_label(logical::Rule rule, uint32_t cost);

/// Rules without a head that hold if the rule may add a cost that is out of range. `with_cost_as_label` must
/// accept it.
std::vector<logical::Rule> tests_for_unsafe_costs(logical::Rule rule, uint32_t cost);

}  // namespace gyre
