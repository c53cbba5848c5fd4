#pragma once

#include "compiler/codegen/data.h"

namespace gyre::codegen {

Datum evaluate(Emitter& out, const logical::Expression& expression);

Value holds(Emitter& out, const logical::Comparison& comparison);
/// With its sides computed already.
Value holds(Emitter& out, const logical::Comparison& comparison, const Datum& left, const Datum& right);

}  // namespace gyre::codegen
