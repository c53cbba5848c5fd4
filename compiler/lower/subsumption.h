#pragma once

#include "compiler/check/context.h"

namespace gyre::lower {

/// Gives each relation its subsumptions, or the `keep` that they amount to.
void lower_subsumptions(const std::vector<check::Clause>& clauses, check::Context& context);

}  // namespace gyre::lower
