#pragma once

#include "compiler/check/context.h"

namespace gyre::lower {

/// Up to here, an optional column's arguments have the type of its values. This makes each the record of that
/// value, which `nil` does not match. A variable that is only copied between optional columns stands for the
/// record itself.
void box_optional_columns(std::vector<check::Clause>& clauses, check::Context& context);

}  // namespace gyre::lower
