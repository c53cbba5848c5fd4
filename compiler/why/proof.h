#pragma once

#include "compiler/why/wording.h"

namespace gyre::why {

/// Names the file or position that gave a row to a declared relation, after `earlier` others that gave it
/// too.
using SourceOf = std::function<std::string(RelationId, const Row&, size_t earlier)>;

struct Derivation {
  const logical::Rule* rule = nullptr;
  Binding binding;
  std::vector<Goal> goals;
};

/// Those that were hard to find. They hold as long as the program's base rows and parameters do.
using Derivations = std::map<std::pair<RelationId, Row>, Derivation>;

/// Adds the first step, for a row that is held. The solver must last as long as steps are completed.
void prove(RelationId relation, const Row& row, Solver& solver, Derivations& remembered, SourceOf source_of,
           Explanation& explanation);

}  // namespace gyre::why
