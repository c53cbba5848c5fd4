#pragma once

#include <string>

#include "optimizer/plan/steps.h"

namespace gyre::ir {
class Module;
}

namespace gyre::codegen {

/// Adds the function `name` to the module: the task's scan, joins, tests and merge, fused. Returns what the
/// runtime must know to call it; that depends on the join alone, not on how the module is compiled.
Pipeline emit_pipeline(const Plan& plan, TaskId task, const physical::Join& join, ir::Module& module,
                       const std::string& name);

}  // namespace gyre::codegen
