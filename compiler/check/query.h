// `?- body.` is a rule whose head is worked out from its body.
#pragma once

#include "compiler/check/context.h"
#include "compiler/check/instances.h"

namespace gyre::check {

void refuse_queries(const FlatProgram& flat, Diagnostics& diagnostics);

/// Its columns are the variables outside aggregates that all its alternatives have, in written order, apart
/// from those whose names start with `_`. The clauses must have their types.
void give_query_its_columns(std::vector<Clause>& clauses, Context& context);

}  // namespace gyre::check
