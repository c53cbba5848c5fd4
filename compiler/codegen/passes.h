#pragma once

#include "compiler/codegen/ir.h"

namespace gyre::codegen {

/// Runs the few of LLVM's passes that pay for pipelines.
void simplify(ir::Module& module);

}  // namespace gyre::codegen
