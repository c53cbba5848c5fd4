#pragma once

#include "compiler/check/context.h"

namespace gyre::check {

/// The groups and blocks in an order of evaluation, without their rules. Reports each cycle that passes
/// through a negation, an aggregate or a block. A subsumption that reads its own group is unsupported, and
/// marked broken.
std::vector<logical::Stratum> stratify(std::vector<Clause>& clauses, Context& context);

}  // namespace gyre::check
