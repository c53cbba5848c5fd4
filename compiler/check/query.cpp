#include "compiler/check/query.h"

#include <fmt/core.h>

#include "compiler/syntax/statements.h"

namespace gyre::check {
namespace {

/// A term for each. The alternatives of a rule number its variables alike.
using ShownVariables = std::map<VariableId, Term>;

ShownVariables shown_variables(const Clause& clause) {
  ShownVariables shown;
  for_each_term(clause.body, Depth::Shallow, [&](const Term& term) {
    if (term.form != Term::Form::Variable) return;
    const Variable& variable = clause.variables[term.variable()];
    if (!variable.added && !variable.name.starts_with('_')) shown.emplace(term.variable(), term);
  });
  return shown;
}

}  // namespace

void refuse_queries(const FlatProgram& flat, Diagnostics& diagnostics) {
  for (const auto& rule : flat.rules) {
    if (const ast::Literal& head = rule.item->heads.front(); head.text == kQueryRelation) {
      diagnostics.fatal(
          head.span,
          "a query is asked at the prompt of 'gyre repl'; in a program, write a rule and an '.output'");
    }
  }
}

void give_query_its_columns(std::vector<Clause>& clauses, Context& context) {
  std::vector<Clause*> alternatives;
  for (Clause& clause : clauses) {
    if (!clause.broken && context.name_of(clause.head) == kQueryRelation) alternatives.push_back(&clause);
  }
  if (alternatives.empty()) return;
  const Clause& first = *alternatives.front();
  ShownVariables columns = shown_variables(first);
  for (const Clause* clause : alternatives) {
    const ShownVariables own = shown_variables(*clause);
    std::erase_if(columns, [&](const auto& column) { return !own.contains(column.first); });
  }
  for (const auto& [variable, term] : columns) {
    const std::string name(first.variables[variable].name);
    context.program.relations[first.head].schema.columns.push_back({name, term.type});
    for (Clause* clause : alternatives) {
      const Term& own = clause->arguments.emplace_back(shown_variables(*clause).at(variable));
      if (own.type != term.type)
        context.diagnostics.error(own.span,
                                  fmt::format("'{}' has another type in an earlier alternative", name));
    }
  }
}

}  // namespace gyre::check
