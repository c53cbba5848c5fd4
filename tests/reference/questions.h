// Draws rows to ask `:why` about, and checks the answers. Both take a world that has been evaluated.
#pragma once

#include "tests/reference/solver.h"

namespace gyre::reference {

/// Prints the commands for a session, which write `0.json` and so on.
void ask_questions(World& world, const std::vector<RelationId>& inlined, uint64_t seed);

/// Throws Error at the first fault in those files.
void check_answers(World& world, const std::vector<RelationId>& inlined,
                   const IdVector<RelationId, Bag>& given, uint64_t seed);

}  // namespace gyre::reference
