// How a rule that needs all units can do without their rows.
#pragma once

#include "optimizer/split/dependence.h"

namespace gyre {

/// An aggregate of which each batch computes a part.
struct Partial {
  const logical::Literal* literal = nullptr;
  Scope guards;  ///< The literals around it that a batch can evaluate.
  bool guards_bind_outer = false;
};

/// An atom whose unit is only counted, so that it is enough to know how often each value of `kept` occurs.
struct Tally {
  const logical::Literal* literal = nullptr;
  std::vector<logical::VariableId> kept;
};

struct CrossUnitReads {
  std::vector<Partial> partials;
  std::vector<Tally> tallies;
  /// Atoms whose values are few enough to collect: they drop the unit, or have one row for each.
  logical::Literals projected;
  logical::Literals coupled;  ///< Atoms that need all rows of all units.
  /// An aggregate with such an atom that the batches could compute, but for the literals around it.
  const logical::Literal* held_back = nullptr;
};

CrossUnitReads find_cross_unit_reads(const logical::Rule& rule, const Dependences& dependences,
                                     const logical::Fallibility& can_fail);

}  // namespace gyre
