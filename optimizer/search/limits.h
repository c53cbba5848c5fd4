#pragma once

#include "optimizer/plan/algebra.h"
#include "optimizer/search/partial_join.h"

namespace gyre {

/// What becomes of the bindings that an atom and the comparisons after it give.
struct Reduction {
  logical::Aggregator aggregator = logical::Aggregator::Count;
  const logical::Expression* value = nullptr;
  bool is_fold =
      false;  ///< Otherwise they go to a head, which keeps the best `value`, or with none takes any one.
  bool has_ties = false;  ///< Further kept columns choose among the rows with the best value.
};

/// What a scope's open comparisons and ranges say about the free variables of the atom that is read next, in
/// the forms that an ordered index can use.
class Limits {
 public:
  Limits() = default;
  /// With `plain_only`, it has none that could fail.
  Limits(const PartialJoin& join, const logical::Literal& atom, const logical::Fallibility& can_fail,
         bool plain_only, std::optional<Reduction> reduction);

  /// The variables by which sorting the atom's rows would help.
  [[nodiscard]] logical::VariableSet variables() const;

  /// Gives the probe the bounds, the cutoffs and the shortcut that its index allows, and adjusts its cost.
  void apply(physical::Probe& probe, const RelationLayout& layout, CostTerm& cost,
             Statistics& statistics) const;

 private:
  struct Limit {
    logical::VariableId variable;
    physical::Bound bound;  ///< Its comparator may also be `!=`, if it is plain.
    double share = 0.5;     ///< Of the rows that it is expected to pass.
  };

  /// Returns whether the limits that it adds say all that the comparison does.
  bool add(logical::Comparison test);
  void add(logical::VariableId variable, logical::Comparison test, double share);
  [[nodiscard]] std::optional<logical::VariableId> only_free_variable(
      const logical::Expression& expression) const;
  [[nodiscard]] std::optional<physical::Shortcut> shortcut(const physical::Probe& probe,
                                                           const Limit* except) const;

  const logical::VariableSet* bound_ = nullptr;
  const logical::Fallibility* can_fail_ = nullptr;
  bool plain_only_ = false;
  std::vector<Limit> limits_;
  bool needs_one_ = false;
  std::optional<Reduction>
      reduction_;  ///< Set only if nothing but the limits stands between it and the atom.
  std::optional<logical::Expression> value_;
};

}  // namespace gyre
