#pragma once

#include "optimizer/plan/usage.h"

namespace gyre {

/// Removes the relations that only copy another, perhaps with the columns in another order. Their readers
/// read the source. If the copy is wanted and the source is not, the source is computed under the copy's
/// name.
void remove_copies(Rewritten& rewritten);

/// The same, but every declared relation counts as wanted, so that rows are saved under the user's names.
void remove_copies_of_helpers(Rewritten& rewritten);

}  // namespace gyre
