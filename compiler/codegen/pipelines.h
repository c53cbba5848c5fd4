#pragma once

#include "compiler/native/ir.h"
#include "optimizer/plan/steps.h"

namespace gyre::codegen {

/// What is known of a pipeline before its code is written: its driver, its cost and its description.
Pipeline outline_pipeline(const Plan& plan, TaskId task, const physical::Join& join);

/// The task's scan, joins, tests and merge, fused. Adds to the `outlined` pipeline what the runtime must know
/// to call it; that depends on the join alone, not on how the function is compiled.
ir::Function emit_pipeline(const Plan& plan, TaskId task, const physical::Join& join, Pipeline& outlined);

}  // namespace gyre::codegen
