// An expression as a sum of products of some of its variables.
#pragma once

#include <map>

#include "optimizer/plan/analysis.h"

namespace gyre::logical {

/// The coefficient times the factors, and then over the divisor. Neither expression has one of the variables.
struct Monomial {
  std::vector<VariableId> factors;
  std::optional<Expression> coefficient;
  std::optional<Expression> divisor;
};

using Polynomial = std::vector<Monomial>;

/// The variables, each as the polynomial of itself alone, and those that are computed from them.
using Polynomials = std::map<VariableId, Polynomial>;

/// Nothing if it applies anything but arithmetic to the variables, divides by them, or would be long.
std::optional<Polynomial> as_polynomial(const Expression& expression, const Polynomials& variables);

}  // namespace gyre::logical
