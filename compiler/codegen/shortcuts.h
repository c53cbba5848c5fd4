#pragma once

#include "compiler/codegen/folds.h"
#include "compiler/codegen/index_range.h"

namespace gyre::codegen {

/// Folds the range's rows at once and rejects the binding, or narrows the range to the one row that matters.
/// Where it can do neither, it leaves the rows to the loop that follows. Only a head with `keep` has no
/// `fold`.
void emit_shortcut(Emitter& out, const physical::Probe& probe, IndexRange& range, FoldState* fold);

}  // namespace gyre::codegen
