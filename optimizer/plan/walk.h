// Walks over the parts of rules. Each works on const and on mutable ones.
#pragma once

#include <algorithm>
#include <boost/container/flat_set.hpp>

#include "optimizer/plan/program.h"

namespace gyre::logical {

using VariableSet = boost::container::flat_set<VariableId>;

/// Visits the expression and all those within it.
template <class AnyExpression, class Visit>
void for_each_subexpression(AnyExpression& expression, const Visit& visit) {
  visit(expression);
  if (auto* call = std::get_if<Call>(&expression.node)) {
    for (auto& operand : call->operands) for_each_subexpression(operand, visit);
  }
}

/// Visits the literal and all those within it.
template <class AnyLiteral, class Visit>
void for_each_literal(AnyLiteral& literal, const Visit& visit) {
  visit(literal);
  if (auto* aggregate = std::get_if<Aggregate>(&literal.node)) {
    for (auto& inner : aggregate->body) for_each_literal(inner, visit);
  }
}

template <class AnyRule, class Visit>
void for_each_literal_of_rule(AnyRule& rule, const Visit& visit) {
  for (auto& outermost : rule.body) for_each_literal(outermost, visit);
}

/// Visits the literal's own terms, not those of an aggregate's body.
template <class AnyLiteral, class Visit>
void for_each_term(AnyLiteral& literal, const Visit& visit) {
  if (auto* atom = std::get_if<Atom>(&literal.node)) {
    for (auto& term : atom->terms) visit(term);
  } else if (auto* shape = std::get_if<RecordShape>(&literal.node)) {
    for (auto& term : shape->fields) visit(term);
  }
}

/// Visits the literal's own expressions and their parts, not those of an aggregate's body.
template <class AnyLiteral, class Visit>
void for_each_expression(AnyLiteral& literal, const Visit& visit) {
  if (auto* comparison = std::get_if<Comparison>(&literal.node)) {
    for_each_subexpression(comparison->left, visit);
    for_each_subexpression(comparison->right, visit);
  } else if (auto* range = std::get_if<Range>(&literal.node)) {
    for (auto& bound : range->bounds) for_each_subexpression(bound, visit);
  } else if (auto* aggregate = std::get_if<Aggregate>(&literal.node); aggregate && aggregate->value) {
    for_each_subexpression(*aggregate->value, visit);
  }
}

template <class AnyRule, class Visit>
void for_each_expression_of_rule(AnyRule& rule, const Visit& visit) {
  for (auto& argument : rule.arguments) for_each_subexpression(argument, visit);
  for_each_literal_of_rule(rule, [&](auto& literal) { for_each_expression(literal, visit); });
}

/// Visits every occurrence of a variable in the literal and within it. `Aggregate::outer` is no occurrence.
template <class AnyLiteral, class Visit>
void for_each_occurrence(AnyLiteral& outermost, const Visit& visit) {
  const auto visit_if_variable = [&](auto& variant) {
    if (auto* variable = std::get_if<VariableId>(&variant)) visit(*variable);
  };
  for_each_literal(outermost, [&](auto& literal) {
    for_each_term(literal, visit_if_variable);
    for_each_expression(literal, [&](auto& expression) { visit_if_variable(expression.node); });
    if (auto* shape = std::get_if<RecordShape>(&literal.node)) visit(shape->record);
    if (auto* range = std::get_if<Range>(&literal.node)) visit(range->variable);
    if (auto* aggregate = std::get_if<Aggregate>(&literal.node)) visit(aggregate->result);
  });
}

template <class AnyRule, class Visit>
void for_each_occurrence_in_rule(AnyRule& rule, const Visit& visit) {
  for (auto& argument : rule.arguments) {
    for_each_subexpression(argument, [&](auto& expression) {
      if (auto* variable = std::get_if<VariableId>(&expression.node)) visit(*variable);
    });
  }
  for (auto& literal : rule.body) for_each_occurrence(literal, visit);
}

/// Visits every atom, and tells whether it is positive and outside aggregates.
template <class AnyRule, class Visit>
void for_each_atom(AnyRule& rule, const Visit& visit) {
  for (auto& outermost : rule.body) {
    for_each_literal(outermost, [&](auto& literal) {
      if (auto* atom = std::get_if<Atom>(&literal.node))
        visit(*atom, &literal == &outermost && !atom->negated);
    });
  }
}

/// Pointers to the program's blocks, in order.
template <class AnyProgram>
auto blocks_of(AnyProgram& program) {
  std::vector<decltype(std::get_if<Block>(program.strata.data()))> blocks;
  for (auto& stratum : program.strata) {
    if (auto* block = std::get_if<Block>(&stratum)) blocks.push_back(block);
  }
  return blocks;
}

/// Visits the states of all blocks.
template <class AnyProgram, class Visit>
void for_each_state(AnyProgram& program, const Visit& visit) {
  for (auto* block : blocks_of(program)) std::ranges::for_each(block->states, visit);
}

/// Visits every group, also those of blocks.
template <class AnyProgram, class Visit>
void for_each_group(AnyProgram& program, const Visit& visit) {
  for (auto& stratum : program.strata) {
    if (auto* block = std::get_if<Block>(&stratum)) {
      for (auto& group : block->groups) visit(group);
    } else {
      visit(std::get<Group>(stratum));
    }
  }
}

template <class AnyProgram, class Visit>
void for_each_rule(AnyProgram& program, const Visit& visit) {
  for_each_group(program, [&](auto& group) {
    for (auto& rule : group.rules) visit(rule);
  });
}

}  // namespace gyre::logical
