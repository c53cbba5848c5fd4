#pragma once

#include "optimizer/rewrite/usage.h"

namespace gyre {

/// Removes the relations that only copy another, perhaps with the columns in another order. Their readers
/// read the source. If the copy is wanted and the source is not, the source is computed under the copy's
/// name.
void remove_copies(Rewritten& rewritten, const RelationSet& wanted);

}  // namespace gyre
