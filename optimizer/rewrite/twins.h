#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Where a group has the same rules as an earlier one, on the same relations, its readers read that one. This
/// happens where a component is used several times. Relations in `kept` are not replaced.
void merge_twins(Rewritten& rewritten, const RelationSet& kept);

}  // namespace gyre
