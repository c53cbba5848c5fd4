// From a safe, typed clause to the core language, where an atom's arguments are variables and constants.
#pragma once

#include "compiler/check/context.h"

namespace gyre::lower {

logical::Rule flatten_rule(const check::Clause& clause, check::Context& context);
logical::Subsumption flatten_subsumption(const check::Clause& clause, check::Context& context);

}  // namespace gyre::lower
