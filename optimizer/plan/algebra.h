// What can be done with a comparison besides testing it: searching for where it turns, or solving it.
#pragma once

#include <map>

#include "optimizer/plan/analysis.h"

namespace gyre::logical {

/// The comparator that holds with the sides exchanged.
Comparator mirrored(Comparator comparator);

Expression applied(Operation operation, std::vector<Expression> operands);

/// Whether the variable occurs once, and the expression never rises or never falls as the variable rises.
/// That holds between two values for which no operation fails, wraps or gives a float that is not finite.
bool is_monotone(const Expression& expression, VariableId variable);

/// The operand, if the expression is the `abs` of a signed value.
const Expression* under_abs(const Expression& expression);

/// For an equality of integers that only adds to its one free variable, subtracts or negates: that variable,
/// and its value. If computing the value overflows, there is none.
std::optional<std::pair<VariableId, Expression>> solve(const Comparison& equality, const VariableSet& bound,
                                                       const Fallibility& can_fail);

/// The equalities among some literals that compute further variables from known ones.
class Definitions {
 public:
  Definitions(const Literals& literals, VariableSet known);

  [[nodiscard]] bool defines(const Literal* literal) const { return has(literals_, literal); }

  /// Whether each is needed by another of the literals, or for `value`.
  [[nodiscard]] bool are_all_used(const Literals& literals, const Expression* value) const;

  /// In terms of the known variables alone. Nothing if it needs others, would be very long, or may give
  /// another value when it is computed again.
  [[nodiscard]] std::optional<Expression> expanded(const Expression& expression) const;

 private:
  bool expand(Expression& expression, int& room) const;

  VariableSet known_;
  std::map<VariableId, const Expression*> values_;
  Literals literals_;
};

}  // namespace gyre::logical
