#pragma once

#include "optimizer/plan/program.h"

namespace gyre {

/// Rewrites `keep sum` and `keep N` into the rest of the language, and tells the inputs what their repeated
/// rows mean. It comes once the program's inputs and wants are known, and before anything else reads its
/// rules. Throws Error for a recursion that it cannot express.
logical::Program lower_keeps(logical::Program program, bool wrap);

}  // namespace gyre
