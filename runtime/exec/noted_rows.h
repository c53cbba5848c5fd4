// Changes a solution set, and notes that in the relation's Change.
#pragma once

#include "runtime/exec/frame.h"

namespace gyre {

/// The relation's change, which is created if it has none.
Change& change_of(Frame& frame, RelationId relation);

/// Makes `target` those rows of `source` that pass the test, and returns their number. The test may read the
/// relation's solution set.
size_t select(Frame& frame, Read source, Read target, RowTest passes);

/// Empties a version, without creating its store.
void clear(Frame& frame, Read read);

/// Removes the rows of the working set, which are held.
void erase_working_set(Frame& frame, RelationId relation);

/// Adds the rows of the working set, which are not held, in place of any that have their keys.
void insert_working_set(Frame& frame, RelationId relation);

/// Takes a store from the state before the change to the one after it.
void carry_out(const Change& change, Store& store);

}  // namespace gyre
