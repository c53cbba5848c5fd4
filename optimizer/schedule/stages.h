#pragma once

#include "optimizer/schedule/optimize.h"

namespace gyre {

/// Fills in the stages, loops and tasks of a plan whose relations have their layouts.
void schedule_stages(Plan& plan, const OptimizerOptions& options);

}  // namespace gyre
