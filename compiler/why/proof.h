#pragma once

#include "compiler/why/wording.h"

namespace gyre::why {

/// Names the file or position that gave a row to a declared relation.
using SourceOf = std::function<std::string(RelationId, const Row&)>;

struct Derivation {
  const logical::Rule* rule = nullptr;
  Binding binding;
  std::vector<Goal> goals;
};

/// Those that were hard to find. They hold as long as the program's base rows and parameters do.
using Derivations = std::map<std::pair<RelationId, Row>, Derivation>;

/// Adds the steps of a row that is held. Returns false if one of them came from rows that were replaced
/// later, which only a program with histories has.
bool prove(RelationId relation, const Row& row, Solver& solver, Derivations& remembered,
           const SourceOf& source_of, Explanation& explanation);

}  // namespace gyre::why
