#pragma once

#include "optimizer/plan/program.h"

namespace gyre {

/// Sets the `repeats` of each input. An input is summed if a wanted relation needs a `sum`, `mean` or
/// `keep sum` of one of its columns, or of a copy: a value that a rule takes from an atom without a `_`.
void mark_summed_inputs(logical::Program& program);

}  // namespace gyre
