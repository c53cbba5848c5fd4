// Every process holds the whole dictionary of a domain, and arrays as long as it. That is what lets ids
// travel between processes, and it is only done where it costs little beside the process's own share of the
// rows.
#pragma once

#include "optimizer/placement/options.h"
#include "optimizer/properties/domains.h"

namespace gyre {

/// Takes the ids from the columns of each domain that is too large to replicate, and notes what becomes of
/// each large domain. Those columns then hold the values themselves.
void drop_large_dictionaries(Domains& domains, Rewritten& rewritten, const PlacementSetting& setting);

}  // namespace gyre
