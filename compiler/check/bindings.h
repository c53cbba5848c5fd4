#pragma once

#include "compiler/check/clause.h"

namespace gyre::check {

/// Which variables of a clause have values. A positive atom binds the variables that are its arguments, or in
/// its arguments' records; an equality does so for one side once the other can be computed.
class Bindings {
 public:
  Bindings(size_t variables, const std::vector<VariableId>& given) : bound_(variables) {
    for (const VariableId variable : given) bound_[variable] = true;
  }

  [[nodiscard]] bool has(VariableId variable) const {
    return variable.index < bound_.size() && bound_[variable];
  }
  void set(VariableId variable, bool bound = true) { bound_[variable] = bound; }

  /// Adds all that `body` binds, apart from what takes the value of the aggregate `withheld`.
  void close(const Body& body, const Term* withheld = nullptr);

  /// An aggregate whose `outer` is not set yet counts as computable.
  [[nodiscard]] bool can_compute(const Term& term, const Term* withheld = nullptr) const;

 private:
  /// Whether that is news.
  bool bind(const Term& pattern);

  IdVector<VariableId, bool> bound_;
};

/// Calls `visit` on the parts of `pattern` that are not records. Until types are known, every cast counts as
/// one that changes nothing.
template <class Node, class Visit>
void for_each_leaf(Node& pattern, Visit&& visit) {
  if (pattern.form != Term::Form::Record && !is_idle_cast(pattern)) {
    visit(pattern);
    return;
  }
  for (auto& field : pattern.operands) for_each_leaf(field, visit);
}

}  // namespace gyre::check
