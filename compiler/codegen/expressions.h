#pragma once

#include "compiler/codegen/data.h"

namespace gyre::codegen {

Datum evaluate(Emitter& out, const logical::Expression& expression);

Value holds(Emitter& out, const logical::Comparison& comparison);

}  // namespace gyre::codegen
