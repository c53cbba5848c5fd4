#pragma once

#include <istream>

#include "tests/reference/solver.h"

namespace gyre::reference {

/// Replays the JSON of `gyre why` against the rules and the world's final tables. Throws Error at a fault.
void check_answer(World& world, const IdVector<RelationId, Bag>& given, RelationId relation, const Row& row,
                  std::istream& json);

}  // namespace gyre::reference
