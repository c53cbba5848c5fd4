// Simple facts about expressions, literals and rules.
#pragma once

#include <algorithm>

#include "optimizer/plan/walk.h"
#include "runtime/base/lists.h"

namespace gyre::logical {

using Literals = std::vector<const Literal*>;

Literals pointers_to(const std::vector<Literal>& literals);

template <class Container, class Item>
bool has(const Container& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

inline const VariableId* as_variable(const Expression& expression) {
  return std::get_if<VariableId>(&expression.node);
}
inline const VariableId* as_variable(const Term& term) { return std::get_if<VariableId>(&term); }
inline bool is_wildcard(const Term& term) { return std::holds_alternative<Wildcard>(term); }

/// Whether the term or expression is this variable.
template <class TermOrExpression>
bool is_variable(const TermOrExpression& value, VariableId variable) {
  const VariableId* own = as_variable(value);
  return own != nullptr && *own == variable;
}

/// The columns of the atom that hold the variable.
std::vector<uint32_t> columns_with(const Atom& atom, VariableId variable);

/// Each is null unless the literal or expression has that form.
const Atom* as_positive_atom(const Literal& literal);
const Comparison* as_equality(const Literal& literal);
const Call* as_call(const Expression& expression, std::initializer_list<Operation> operations);

VariableSet variables_of(const Expression& expression);
/// Those that the literal shares with its scope, so not an aggregate's local ones.
VariableSet variables_of(const Literal& literal);
VariableSet head_variables(const Rule& rule);

bool is_bound(const Expression& expression, const VariableSet& bound);

/// How often each variable occurs.
IdVector<VariableId, uint32_t> count_occurrences(const Rule& rule);

/// If it is an equality that can bind a variable now: that variable, and its value.
std::optional<std::pair<VariableId, const Expression*>> as_assignment(const Comparison& comparison,
                                                                      const VariableSet& bound);

/// Whether everything that the literal needs is bound. A positive atom needs nothing.
bool can_evaluate(const Literal& literal, const VariableSet& bound);

/// Those of the literals that can be evaluated in some order. Adds what they bind to `bound`.
Literals evaluable(Literals literals, VariableSet& bound);

/// Whether duplicates change the aggregate's result.
inline bool counts_rows(Aggregator aggregator) {
  return aggregator != Aggregator::Min && aggregator != Aggregator::Max;
}

/// Whether it uses `autoinc`, so that evaluating it twice gives different values.
bool is_impure(const Expression& expression);
bool is_impure(const Rule& rule);

/// A user's function may give another value each time.
bool calls_functor(const Rule& rule);

/// Whether it turns a symbol or record into its handle, by `ord` or `as`. Each process has its own handles.
bool takes_ordinals(const Rule& rule);

/// A sum or mean of floats can round differently where its rows come in another order.
bool adds_floats(const Aggregate& aggregate);
bool adds_floats(const Rule& rule);

/// Which operations can stop a run.
class Fallibility {
 public:
  Fallibility(const TypeTable& types, bool wrap) : types_(&types), wrap_(wrap) {}

  [[nodiscard]] bool operator()(const Expression& expression) const;
  /// An aggregate counts only for its own total and value, not for its body.
  [[nodiscard]] bool operator()(const Literal& literal) const;
  [[nodiscard]] bool anywhere_in(const Literal& literal) const;
  [[nodiscard]] bool anywhere_in(const Rule& rule) const;

 private:
  [[nodiscard]] bool is_fallible_call(const Expression& expression) const;

  const TypeTable* types_;
  bool wrap_;
};

}  // namespace gyre::logical
