#include "compiler/lower/optional_columns.h"

#include <algorithm>

#include "compiler/syntax/statements.h"
#include "runtime/base/optional.h"

namespace gyre::lower {
namespace {

using namespace check;

bool is_variable(const Term& term) { return term.form == Term::Form::Variable; }

/// The variables whose only place in the body is a whole optional column of a positive atom, with its type.
std::map<VariableId, TypeId> only_read(const Clause& clause, const logical::Program& program) {
  IdVector<VariableId, size_t> uses(clause.variables.size());
  for_each_term(clause.body, Depth::Deep, [&](const Term& term) {
    if (is_variable(term)) ++uses[term.variable()];
  });
  std::map<VariableId, TypeId> found;
  for (const Literal& atom : clause.body) {
    for (size_t column = 0; atom.is_positive_atom() && column < atom.terms.size(); ++column) {
      const Term& term = atom.terms[column];
      const TypeId type = program.relations[*atom.relation()].schema.columns[column].type;
      if (is_optional(program.types[type]) && is_variable(term) && uses[term.variable()] == 1)
        found.emplace(term.variable(), type);
    }
  }
  return found;
}

std::map<VariableId, TypeId> carried_variables(const Clause& clause, const logical::Program& program) {
  const std::map<VariableId, TypeId> candidates = only_read(clause, program);
  std::map<VariableId, TypeId> carried;
  std::set<VariableId> needed;
  for (size_t column = 0; column < clause.arguments.size(); ++column) {
    const Term& argument = clause.arguments[column];
    const TypeId type = program.relations[clause.head].schema.columns[column].type;
    if (is_variable(argument) && is_optional(program.types[type]) &&
        candidates.contains(argument.variable())) {
      carried.emplace(argument.variable(), type);
      continue;
    }
    for_each_term(argument, Depth::Deep, [&](const Term& term) {
      if (is_variable(term)) needed.insert(term.variable());
    });
  }
  for (const VariableId variable : needed) carried.erase(variable);
  return carried;
}

/// A query shows the missing values of the columns that it only lists.
void make_listed_columns_optional(const Clause& query, logical::Program& program) {
  const std::map<VariableId, TypeId> listed = only_read(query, program);
  for (size_t column = 0; column < query.arguments.size(); ++column) {
    if (const auto found = listed.find(query.arguments[column].variable()); found != listed.end())
      program.relations[query.head].schema.columns[column].type = found->second;
  }
}

void box(RelationId relation, std::vector<Term>& arguments, const logical::Program& program) {
  for (size_t column = 0; column < arguments.size(); ++column) {
    Term& term = arguments[column];
    const TypeId type = program.relations[relation].schema.columns[column].type;
    if (!is_optional(program.types[type]) || term.type == type) continue;
    if (!is_wildcard(term)) term = Term{.form = Term::Form::Record, .span = term.span, .operands = {term}};
    term.type = type;
  }
}

void box(Body& body, const logical::Program& program) {
  for (Literal& literal : body) {
    if (const RelationId* relation = literal.relation()) box(*relation, literal.terms, program);
  }
}

}  // namespace

void box_optional_columns(std::vector<Clause>& clauses, Context& context) {
  logical::Program& program = context.program;
  if (std::ranges::none_of(program.types, is_optional)) return;
  for (const Clause& clause : clauses) {
    if (!clause.broken && context.name_of(clause.head) == kQueryRelation)
      make_listed_columns_optional(clause, program);
  }
  for (Clause& clause : clauses) {
    if (clause.broken) continue;
    const std::map<VariableId, TypeId> carried = carried_variables(clause, program);
    for_each_term_of(clause, Depth::Deep, [&](Term& term) {
      if (is_variable(term) && carried.contains(term.variable())) term.type = carried.at(term.variable());
      box(term.body, program);
    });
    box(clause.body, program);
    box(clause.head, clause.arguments, program);
  }
}

}  // namespace gyre::lower
