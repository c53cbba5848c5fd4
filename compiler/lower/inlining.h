#pragma once

#include "compiler/check/context.h"

namespace gyre::lower {

/// Expands the uses of inline relations. One that is safe only with its arguments bound is expanded
/// everywhere, and loses its clauses. A safe one keeps them, and is expanded only where that makes no further
/// rules: a short, single rule in a positive use.
void expand_inline_relations(std::vector<check::Clause>& clauses, check::Context& context);

}  // namespace gyre::lower
