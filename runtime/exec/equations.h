#pragma once

#include "runtime/schedule/schedule.h"
#include "runtime/storage/store.h"

namespace gyre {

/// Replaces the terms with their solution. Throws Error if there is none.
void solve_equations(const Equations& equations, Store& terms, const Schedule& schedule,
                     Environment& environment);

}  // namespace gyre
