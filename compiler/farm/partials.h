#pragma once

#include "compiler/farm/across.h"
#include "compiler/farm/helpers.h"

namespace gyre::farm {

/// Has each batch aggregate its own rows. Returns the literals that take the aggregate's place in `rule`, to
/// which it adds variables.
Scope aggregate_in_parts(const Partial& partial, logical::Rule& rule, const Standings& standings,
                         Helpers& helpers);

/// Has each batch count the atom's bindings. Returns literals with as many for each value of the kept
/// variables.
Scope atom_from_counts(const Tally& tally, logical::Rule& rule, const Standings& standings, Helpers& helpers);

}  // namespace gyre::farm
