#pragma once

#include "optimizer/plan/plan.h"
#include "optimizer/plan/usage.h"

namespace gyre {

/// Adds the tasks by which the group follows changes of the `changing` relations, unless it cannot. `loop` is
/// that of a recursive group.
std::optional<UpkeepId> add_upkeep(Plan& plan, const logical::Group& group, const RelationSet& changing,
                                   const std::optional<Loop>& loop);

}  // namespace gyre
