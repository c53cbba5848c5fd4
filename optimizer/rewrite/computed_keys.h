// Finds the atoms that a join must reach through a value that none of their columns holds, such as a field.
#pragma once

#include <functional>

#include "optimizer/plan/algebra.h"

namespace gyre {

/// The values that a scope's equalities and record patterns compute from the variables of some atoms alone.
struct LocalValues {
  LocalValues(const std::vector<logical::Literal>& scope, const logical::VariableSet& columns);

  logical::VariableSet all;  ///< With the columns.
  logical::Literals definitions;
  std::map<logical::VariableId, logical::VariableSet> inputs;  ///< The columns that each value comes from.
};

struct ComputedKeys {
  const logical::Literal* atom = nullptr;
  logical::VariableSet variables;
  std::vector<const logical::Expression*> sides;  ///< Of comparisons.
};

/// An atom that needs an index on computed keys, if the scope is joined in the best order from each of
/// `starts`. Without those, the order may start anywhere. `outer` are known beforehand, and the scope is an
/// aggregate's if there are any.
std::optional<ComputedKeys> find_computed_keys(const std::vector<logical::Literal>& scope,
                                               const logical::VariableSet& outer,
                                               const logical::Literals& starts,
                                               const logical::Program& program,
                                               const std::function<bool(const logical::Atom&)>& can_index);

}  // namespace gyre
