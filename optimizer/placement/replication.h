// What is small enough for every partition to hold whole.
#pragma once

#include "optimizer/placement/options.h"
#include "optimizer/properties/domains.h"

namespace gyre {

/// Whether any partition can run the rules alone: their inputs fit there, and they take no ordinals, which
/// differ between processes.
bool can_replicate_reads(const RuleSet& rules, const Rewritten& rewritten, const PlacementSetting& setting);

/// Ids can travel between processes because each holds the whole dictionary, and arrays as long as it. This
/// takes the ids from each domain where that would cost much beside a process's own rows, and notes what
/// becomes of each large domain. Those columns then hold the values themselves.
void drop_large_dictionaries(Domains& domains, Rewritten& rewritten, const RuleSet& surveyable,
                             const PlacementSetting& setting);

}  // namespace gyre
