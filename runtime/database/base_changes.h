#pragma once

#include "runtime/encoding/base_log.h"
#include "runtime/exec/frame.h"

namespace gyre {

/// Carries out further batches of its log on a relation that has exactly its base rows. The dictionaries have
/// the values of those that add. A large change is listed only if it `must_be_listed`.
void change_base_rows(Frame& frame, RelationId relation, BaseBatches batches, bool must_be_listed);

/// Whether the dictionaries have all values of the batches that add.
bool has_ids_for(BaseBatches batches, const RelationLayout& layout, const Environment& environment);

}  // namespace gyre
