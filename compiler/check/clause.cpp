#include "compiler/check/clause.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/syntax/limits.h"

namespace gyre::check {
namespace {

template <class Node>
size_t aggregate_depth(const Node& node) {
  size_t depth = 0;
  for_each_term(node, Depth::Shallow, [&](const Term& term) {
    if (term.form != Term::Form::Aggregate) return;
    depth = std::max({depth, 1 + aggregate_depth(term.operands), 1 + aggregate_depth(term.body)});
  });
  return depth;
}

}  // namespace

Term variable_term(VariableId variable, SourceSpan span, TypeId type) {
  return {.form = Term::Form::Variable, .span = span, .meaning = variable, .type = type};
}

Term zero(SourceSpan span) {
  static const ast::Term digit{ast::Term::Form::Integer, "0"};
  return {.form = Term::Form::Constant, .span = span, .source = &digit, .type = kNumberType};
}

Literal comparison(logical::Comparator comparator, Term left, Term right, SourceSpan span) {
  Literal literal{comparator, {}, span};
  literal.terms.reserve(2);
  literal.terms.push_back(std::move(left));
  literal.terms.push_back(std::move(right));
  return literal;
}

void equate(Term left, Term right, SourceSpan span, Body& body) {
  const auto may_have_no_value = [](const Term& term) {
    return term.form == Term::Form::Aggregate || term.form == Term::Form::Range ||
           term.meaning == Term::Meaning(Operation::Extract);
  };
  if ((is_wildcard(left) || is_wildcard(right)) &&
      !contains(is_wildcard(left) ? right : left, Depth::Shallow, may_have_no_value))
    return;
  const bool same_shape = left.form == Term::Form::Record && right.form == Term::Form::Record &&
                          left.meaning == right.meaning && left.operands.size() == right.operands.size();
  if (!same_shape) {
    body.push_back(comparison(logical::Comparator::Equal, std::move(left), std::move(right), span));
    return;
  }
  for (size_t field = 0; field < left.operands.size(); ++field) {
    equate(std::move(left.operands[field]), std::move(right.operands[field]), span, body);
  }
}

bool is_autoinc(const Term& term) { return term.meaning == Term::Meaning(Operation::AutoIncrement); }

bool has_autoinc(const Clause& clause) {
  return contains(clause.arguments, Depth::Deep, is_autoinc) ||
         contains(clause.body, Depth::Deep, is_autoinc);
}

bool is_extremum(const Term& term) {
  return term.meaning == Term::Meaning(logical::Aggregator::Min) ||
         term.meaning == Term::Meaning(logical::Aggregator::Max);
}

void for_each_atom(const Clause& clause, const std::function<void(const Literal&, bool)>& visit) {
  const auto visit_atoms = [&](const Body& body, bool in_aggregate) {
    for (const Literal& literal : body) {
      if (literal.relation() != nullptr) visit(literal, in_aggregate);
    }
  };
  visit_atoms(clause.body, false);
  for_each_term_of(clause, Depth::Deep, [&](const Term& term) { visit_atoms(term.body, true); });
}

void ExpansionBudget::charge(const Body& body, SourceSpan span) {
  size_t terms = body.size();
  for_each_term(body, Depth::Deep, [&](const Term& /*term*/) { ++terms; });
  charge(terms, span);
}

void ExpansionBudget::charge(size_t terms, SourceSpan span) {
  terms_ += terms;
  if (terms_ > limits::kProgramTerms) {
    diagnostics_.fatal(span,
                       fmt::format("with this rule the program expands to more than {} terms; move some "
                                   "disjunctions into relations of their own, or inline less",
                                   limits::kProgramTerms));
  }
}

void ExpansionBudget::check_alternatives(size_t count, SourceSpan span) const {
  if (count <= limits::kRuleAlternatives) return;
  diagnostics_.fatal(span, fmt::format("this rule expands to more than {} rules; move a disjunction into a "
                                       "relation of its own, or inline less",
                                       limits::kRuleAlternatives));
}

void ExpansionBudget::check_literals(size_t count, SourceSpan span) const {
  if (count <= limits::kRuleLiterals) return;
  diagnostics_.fatal(span,
                     fmt::format("this rule's body expands to more than {} conditions; move some into a "
                                 "relation of their own, or inline less",
                                 limits::kRuleLiterals));
}

void ExpansionBudget::check_aggregate_depth(const Clause& clause) const {
  if (std::max(aggregate_depth(clause.arguments), aggregate_depth(clause.body)) <= limits::kAggregateDepth)
    return;
  diagnostics_.fatal(clause.span,
                     fmt::format("aggregates and negated inline relations may nest at most {} deep; "
                                 "move the inner ones into a relation of their own",
                                 limits::kAggregateDepth));
}

}  // namespace gyre::check
