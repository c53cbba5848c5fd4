#pragma once

#include "compiler/check/context.h"

namespace gyre::check {

/// Settles what each variable inside an aggregate is, and sets `Term::outer`:
///  - outer, if the rest of the rule binds it without this aggregate's result, unless it is in the
///  aggregate's
///    value and the aggregate binds it too;
///  - a witness, if the rest of the rule uses it without binding it and a `min` or `max` binds it. A copy of
///  the
///    aggregate's body, held to the extreme value, then binds it outside;
///  - otherwise local, and renamed apart.
/// `given` are the variables that count as bound from the start.
void scope_aggregates(Clause& clause, const std::vector<VariableId>& given, Context& context);

}  // namespace gyre::check
