#pragma once

#include "compiler/codegen/data.h"

namespace gyre::codegen {

/// Opens a loop over the values of `range(...)`, or tests a known one.
void emit_range(Emitter& out, const logical::Range& range);

}  // namespace gyre::codegen
