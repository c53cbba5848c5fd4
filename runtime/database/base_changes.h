#pragma once

#include "runtime/encoding/base_log.h"
#include "runtime/exec/frame.h"

namespace gyre {

/// Turns a row of values into codes. Returns false if a dictionary lacks one of them.
bool encode(CodeRow& row, const RelationLayout& layout, const Environment& environment);

/// Carries out further batches of its log on a relation that has exactly its base rows. The dictionaries have
/// the values of those that add. A change of more than `most_listed` rows is not listed.
void change_base_rows(Frame& frame, RelationId relation, BaseBatches batches, size_t most_listed);

/// Whether the batches are small, and the dictionaries have all values of those that add.
bool has_ids_for(BaseBatches batches, const RelationLayout& layout, const Environment& environment);

}  // namespace gyre
