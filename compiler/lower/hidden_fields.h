#pragma once

#include "compiler/check/context.h"

namespace gyre::lower {

/// An aggregate over several atoms ranges over the values of its named variables. Flattening `r([x, _])`
/// would add a variable for the record, and so tell apart rows that differ only at the `_`. Such an atom is
/// replaced by one of a helper relation that has just the other fields. The clauses must be safe and typed.
void project_hidden_fields(std::vector<check::Clause>& clauses, check::Context& context);

}  // namespace gyre::lower
