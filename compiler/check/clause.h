// A rule with one head and no disjunction, whose names are resolved. The checks and rewrites work on this
// form.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "compiler/check/scope.h"
#include "optimizer/plan/program_text.h"
#include "runtime/base/lists.h"

namespace gyre::check {

using logical::VariableId;

/// A type as the program declares it. Subtypes and unions exist only at this level.
using DeclaredTypeId = Id<struct DeclaredTypeTag>;

/// A branch of a record type; a plain record has just one.
struct BranchOf {
  TypeId type;
  uint32_t position = 0;
  friend bool operator==(BranchOf, BranchOf) = default;
};

struct Literal;

struct Term {
  enum class Form : uint8_t {
    Variable,
    Wildcard,
    Constant,     ///< A number, a symbol or nil, as `source` spells it.
    Parameter,    ///< With a ParameterId.
    Superstep,    ///< `$superstep`
    Record,       ///< With a BranchOf if it is a constructor.
    Call,         ///< With an Operation or a FunctorId.
    Cast,         ///< With a DeclaredTypeId.
    Range,        ///< Each of the values between its operands; or with Operation::Part, `split`.
    Aggregate,    ///< With an Aggregator, or a FunctorId if it is the user's. Its first operand is the value.
    Unsupported,  ///< An unsigned that cannot be computed.
  };

  using Meaning = std::variant<std::monostate, VariableId, ParameterId, BranchOf, Operation, FunctorId,
                               DeclaredTypeId, logical::Aggregator>;

  Form form = Form::Wildcard;
  SourceSpan span;
  Meaning meaning;
  std::vector<Term> operands;
  const ast::Term* source = nullptr;
  TypeId type;  ///< Set by infer_types.

  // Aggregates only.
  std::vector<Literal> body;
  std::optional<std::vector<VariableId>> outer;  ///< What it reads from around it; set by scope_aggregates.
  /// It counts, sums or averages over several atoms, those of inner aggregates included. Rows then differ
  /// only by their named variables.
  bool over_named_values = false;

  template <class Sort>
  [[nodiscard]] const Sort* means() const {
    return std::get_if<Sort>(&meaning);
  }
  [[nodiscard]] VariableId variable() const { return std::get<VariableId>(meaning); }
};

/// An atom, or a comparison of two terms.
struct Literal {
  std::variant<RelationId, logical::Comparator> meaning;
  std::vector<Term> terms;
  SourceSpan span;
  bool negated = false;  ///< Atoms only.

  [[nodiscard]] const RelationId* relation() const { return std::get_if<RelationId>(&meaning); }
  [[nodiscard]] bool is_positive_atom() const { return relation() != nullptr && !negated; }
  [[nodiscard]] bool is_equality() const {
    return relation() == nullptr && std::get<logical::Comparator>(meaning) == logical::Comparator::Equal;
  }
};

using Body = std::vector<Literal>;

struct Variable {
  std::string_view name;
  bool added = false;  ///< By a rewrite. It may have the name of the variable that it copies.
};

struct Clause {
  RelationId head;
  std::vector<Term> arguments;
  Body body;
  IdVector<VariableId, Variable> variables;
  SourceSpan span;
  /// The first two literals are the worse and the better row, and there are no `arguments`.
  bool subsumption = false;
  /// It had an error, or cannot be run. It still counts for the order of relations.
  bool broken = false;
};

Term variable_term(VariableId variable, SourceSpan span, TypeId type = {});
Literal comparison(logical::Comparator comparator, Term left, Term right, SourceSpan span);

/// The constant 0, for the tests that rewrites add.
Term zero(SourceSpan span);

/// Adds `left = right`. Two records of one shape are equated field by field, so that each can bind the other.
void equate(Term left, Term right, SourceSpan span, Body& body);

/// Whether a walk enters the values and bodies of aggregates.
enum class Depth : uint8_t { Shallow, Deep };

/// Calls `visit` on each term in a Term, a Literal or a vector of either, outermost first.
template <class Node, class Visit>
void for_each_term(Node& node, Depth depth, Visit&& visit) {
  if constexpr (std::is_same_v<std::remove_const_t<Node>, Term>) {
    visit(node);
    if (node.form == Term::Form::Aggregate && depth == Depth::Shallow) return;
    for_each_term(node.operands, depth, visit);
    for_each_term(node.body, depth, visit);
  } else if constexpr (std::is_same_v<std::remove_const_t<Node>, Literal>) {
    for_each_term(node.terms, depth, visit);
  } else {
    for (auto& item : node) for_each_term(item, depth, visit);
  }
}

template <class Node, class Visit>
void for_each_term_of(Node& clause, Depth depth, Visit&& visit) {
  for_each_term(clause.body, depth, visit);
  for_each_term(clause.arguments, depth, visit);
}

template <class Node, class Test>
bool contains(const Node& node, Depth depth, Test&& test) {
  bool found = false;
  for_each_term(node, depth, [&](const Term& term) { found = found || test(term); });
  return found;
}

inline bool is_wildcard(const Term& term) { return term.form == Term::Form::Wildcard; }
inline bool is_idle_cast(const Term& term) {
  return term.form == Term::Form::Cast && term.operands.front().type == term.type;
}
bool is_autoinc(const Term& term);
bool has_autoinc(const Clause& clause);

/// Whether it is a `min` or `max` aggregate.
bool is_extremum(const Term& term);

/// Calls `visit` on each atom of the body, and tells whether it is inside an aggregate.
void for_each_atom(const Clause& clause, const std::function<void(const Literal&, bool)>& visit);

/// Calls `visit(variable, span)` for each variable that `node` reads or binds at its own level.
template <class Node, class Visit>
void for_each_variable(const Node& node, Visit&& visit) {
  for_each_term(node, Depth::Shallow, [&](const Term& term) {
    if (term.form == Term::Form::Variable) visit(term.variable(), term.span);
    if (!term.outer) return;
    for (const VariableId variable : *term.outer) visit(variable, term.span);
  });
}

/// Replaces every variable in `node`, also in the `outer` lists.
template <class Node, class Rename>
void rename_variables(Node& node, Rename&& rename) {
  for_each_term(node, Depth::Deep, [&](Term& term) {
    if (term.form == Term::Form::Variable) term.meaning = rename(term.variable());
    if (!term.outer) return;
    for (VariableId& variable : *term.outer) variable = rename(variable);
  });
}

/// Counts what rewrites copy, and refuses a program that grows past its limits.
class ExpansionBudget {
 public:
  explicit ExpansionBudget(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// Call it with each copy that is made for the rule at `span`.
  void charge(const Body& body, SourceSpan span);
  void charge(size_t terms, SourceSpan span);
  void check_alternatives(size_t count, SourceSpan span) const;
  void check_literals(size_t count, SourceSpan span) const;
  void check_aggregate_depth(const Clause& clause) const;

 private:
  Diagnostics& diagnostics_;
  size_t terms_ = 0;
};

}  // namespace gyre::check
