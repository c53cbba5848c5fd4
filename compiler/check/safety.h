// A clause is safe if each of its variables gets its values from the body, and each `_` stands where nothing
// needs its value.
#pragma once

#include "compiler/check/context.h"

namespace gyre::check {

bool is_safe(const Clause& clause);

/// Reports the causes, and not the variables that only depend on them. False if there are any.
bool check_safety(const Clause& clause, Diagnostics& diagnostics);

}  // namespace gyre::check
