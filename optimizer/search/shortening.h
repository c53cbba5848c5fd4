// Spares steps whose order has been chosen the work that they would repeat.
#pragma once

#include "optimizer/search/partial_join.h"

namespace gyre {

/// Loops that bind nothing for the head need only one match.
void stop_at_first_witness(physical::Steps& steps, const logical::Rule& rule);

/// Marks the part of a fold that may run again for the same values. `before` has the steps that lead to the
/// fold, and `cost` the terms of its body.
void remember_repeats(physical::Fold& fold, const PartialJoin& before, const std::vector<CostTerm>& cost,
                      Statistics& statistics);

}  // namespace gyre
