// Finds the columns in which the relations of one component hold the unit.
#pragma once

#include "compiler/farm/components.h"
#include "optimizer/split/dependence.h"

namespace gyre::farm {

/// Why a rule or a declaration does not take one unit at a time.
struct Coupling {
  SourceSpan span;
  std::string reason;
  RelationSet foreign;  ///< What it reads for other units, if that is the reason.
};

Coupling foreign_coupling(const Rewritten& rewritten, const logical::Rule& rule,
                          const logical::Literals& foreign);

/// Makes the component's relations PerUnit, if that is right for every rule. Otherwise it leaves them as they
/// were, and returns the faults of the nearest miss.
std::vector<Coupling> place_per_unit(const Rewritten& rewritten, const Component& component,
                                     Dependences& dependences);

}  // namespace gyre::farm
