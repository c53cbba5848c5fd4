// Proves that a batch of units can be computed without the others. docs/farm.md states the conditions.
#pragma once

#include "compiler/farm/components.h"
#include "optimizer/split/dependence.h"

namespace gyre::farm {

struct Independence {
  /// The columns of the `--each` relation that the rules pass on. Rows that agree in them are one unit.
  Columns key;
  Dependences dependences;
  RelationSet in_loops;  ///< The relations of loops and blocks.
};

/// The rules must be normalized. Throws Error, at the rule that couples the units, if there is no proof.
Independence prove_independence(const Rewritten& rewritten, RelationId each);

/// Throws Error if two workers might not agree on what the relations hold.
void require_repeatable(const Rewritten& rewritten, const RelationSet& of_batches,
                        const Dependences& dependences);

}  // namespace gyre::farm
