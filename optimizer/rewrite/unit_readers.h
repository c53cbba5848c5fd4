// Decides whether the rules that read a recursive group can take its rows one unit at a time.
#pragma once

#include "optimizer/split/cross_unit.h"
#include "optimizer/split/pivots.h"

namespace gyre {

/// The rule reads the group only in aggregates over all units, which keep a row for each unit.
struct OverAllUnits {};

struct UnitReader {
  logical::Rule* rule = nullptr;
  /// A variable is the one that it has in every pivot, so that the whole rule can run with each unit.
  std::variant<logical::VariableId, OverAllUnits, CrossUnitReads> reads;
};

struct UnitReaders {
  std::vector<UnitReader> rules;
  size_t place = 0;         ///< The stratum before which the units can run.
  Dependences dependences;  ///< What is not ready by then counts as Combined.
};

/// Nothing if some rule needs the group at `stratum` whole.
std::optional<UnitReaders> find_unit_readers(Rewritten& rewritten, size_t stratum, const Pivots& pivots);

/// What the atoms in the literal have in their pivots.
std::vector<const logical::Term*> pivot_terms(const logical::Literal& literal, const Pivots& pivots);

/// A positive atom of the scope that limits the unit's values: one of the group if possible. Null if none
/// does.
const logical::Literal* source_of_unit(const std::vector<logical::Literal>& scope, logical::VariableId unit,
                                       const Pivots& pivots);

}  // namespace gyre
