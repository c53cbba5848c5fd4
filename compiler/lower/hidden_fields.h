#pragma once

#include "compiler/check/context.h"

namespace gyre::lower {

/// An aggregate over several atoms ranges over the values of its named variables. The core would tell rows
/// apart at a `_` in two cases: in `r([x, _])`, where flattening adds a variable for the record, and in an
/// atom whose fellows are all in inner aggregates. Such an atom is replaced by one of a helper relation that
/// has just the other fields.
void project_hidden_fields(std::vector<check::Clause>& clauses, check::Context& context);

}  // namespace gyre::lower
