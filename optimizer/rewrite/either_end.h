// A search from each asked value costs up to the asked values times the steps. The closure as it is written
// costs up to the distinct values of its other columns times the steps. Either can be quadratic where the
// other is linear, and the sizes are not known yet. So the program gets both, and the data chooses.
#pragma once

#include "optimizer/rewrite/demand.h"

namespace gyre {

/// Whether the group can be factored, and its readers can each have a version for either form.
bool can_start_at_either_end(const Rewritten& rewritten, const logical::Group& group, uint32_t column);

/// The groups that replace this one, and of which one form stays empty. Gives each reader a version for
/// either. The form that was written is restricted by `demand`, if there is one.
std::vector<logical::Group> start_at_either_end(Rewritten& rewritten, logical::Group group, uint32_t column,
                                                Asked asked, std::optional<Demand> demand);

}  // namespace gyre
