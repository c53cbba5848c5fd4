#pragma once

#include "optimizer/plan/rewritten.h"

namespace gyre {

using VariedColumns = IdVector<RelationId, std::vector<bool>>;

/// Which columns may get many values. The others get only constants, a few facts, and what is computed from
/// those. It is a guess for choosing stores, and no result depends on it.
VariedColumns find_varied_columns(const Rewritten& rewritten);

}  // namespace gyre
