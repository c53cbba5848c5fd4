#pragma once

#include "runtime/exec/base_rows.h"
#include "runtime/exec/frame.h"

namespace gyre {

/// Runs the schedule's survey on these base rows, and returns for each domain the values that it lists, as
/// rows of one column.
IdVector<DomainId, BaseRows> run_survey(RunContext& context, const IdVector<RelationId, BaseRows>& base);

}  // namespace gyre
