#include "optimizer/rewrite/polynomial.h"

#include "optimizer/plan/algebra.h"

namespace gyre::logical {
namespace {

constexpr size_t kMostMonomials = 16;
constexpr size_t kMostFactors = 4;

using Factor = std::optional<Expression>;

Factor times(const Factor& left, const Factor& right) {
  if (left && right) return applied(Operation::Multiply, {*left, *right});
  return left ? left : right;
}

Expression or_one(const Factor& factor, const Expression& like) {
  return factor.value_or(
      Expression{Constant{like.type == kFloatType ? from_float(1) : 1}, like.type, like.span});
}

Polynomial negated(Polynomial terms, const Expression& like) {
  for (Monomial& term : terms)
    term.coefficient = applied(Operation::Negate, {or_one(term.coefficient, like)});
  return terms;
}

/// A quotient of integers is rounded, so nothing can be moved into it.
std::optional<Polynomial> product(const Polynomial& left, const Polynomial& right, TypeId type) {
  Polynomial terms;
  for (const Monomial& one : left) {
    for (const Monomial& other : right) {
      Monomial& term = terms.emplace_back(Monomial{one.factors, times(one.coefficient, other.coefficient),
                                                   times(one.divisor, other.divisor)});
      term.factors.insert(term.factors.end(), other.factors.begin(), other.factors.end());
      if (term.factors.size() > kMostFactors || (term.divisor && type != kFloatType)) return std::nullopt;
    }
  }
  return terms;
}

/// A divisor takes a column in every term. Of floats only a constant is worth one: `x * y / 100` is often
/// exact as written, and not as `x * (y / 100)`.
std::optional<Polynomial> quotient(Polynomial terms, const Expression& divisor) {
  if (divisor.type != kFloatType &&
      (divisor.type != kNumberType || terms.size() > 1 || terms.front().divisor))
    return std::nullopt;
  for (Monomial& term : terms) {
    if (divisor.type != kFloatType || std::holds_alternative<Constant>(divisor.node)) {
      term.divisor = times(term.divisor, divisor);
    } else {
      term.coefficient = applied(Operation::Divide, {or_one(term.coefficient, divisor), divisor});
    }
  }
  return terms;
}

bool mentions(const Expression& expression, const Polynomials& variables) {
  return std::ranges::any_of(variables_of(expression),
                             [&](VariableId variable) { return variables.contains(variable); });
}

}  // namespace

std::optional<Polynomial> as_polynomial(const Expression& expression, const Polynomials& variables) {
  using enum Operation;
  if (!mentions(expression, variables)) return Polynomial{{{}, expression}};
  if (const VariableId* variable = as_variable(expression)) return variables.at(*variable);
  const Call* call = as_call(expression, {Add, Subtract, Negate, Multiply, Divide});
  std::optional<Polynomial> terms =
      call != nullptr ? as_polynomial(call->operands.front(), variables) : std::nullopt;
  if (!terms) return std::nullopt;
  const auto operation = std::get<Operation>(call->function);
  const Expression& last = call->operands.back();
  if (operation == Negate) return negated(std::move(*terms), expression);
  if (operation == Divide)
    return mentions(last, variables) ? std::nullopt : quotient(std::move(*terms), last);
  const std::optional<Polynomial> others = as_polynomial(last, variables);
  if (!others) return std::nullopt;
  if (operation == Multiply) {
    terms = product(*terms, *others, expression.type);
  } else {
    std::ranges::copy(operation == Add ? *others : negated(*others, expression), std::back_inserter(*terms));
  }
  return terms && terms->size() <= kMostMonomials ? terms : std::nullopt;
}

}  // namespace gyre::logical
