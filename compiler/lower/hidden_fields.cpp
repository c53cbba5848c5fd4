#include "compiler/lower/hidden_fields.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/bindings.h"

namespace gyre::lower {
namespace {

using namespace check;

bool hides_fields(const Literal& literal, bool alone) {
  return literal.is_positive_atom() && std::ranges::any_of(literal.terms, [&](const Term& term) {
           return (alone || term.form == Term::Form::Record) && contains(term, Depth::Shallow, is_wildcard);
         });
}

/// A range without a variable of its own would get one too, and there is no relation to project it from.
void refuse_unnamed_ranges(const Body& body, Context& context) {
  for (const Literal& literal : body) {
    const bool is_named = literal.is_equality() && std::ranges::any_of(literal.terms, [](const Term& side) {
                            return side.form == Term::Form::Variable;
                          });
    for (const Term& side : literal.terms) {
      for_each_term(side, Depth::Shallow, [&](const Term& term) {
        if (term.form != Term::Form::Range || (is_named && &term == &side)) return;
        context.unsupported(fmt::format("a {0} in 'count', 'sum' or 'mean' other than 'variable = {0}(...)'",
                                        term.means<Operation>() != nullptr ? "split" : "range"),
                            term.span);
      });
    }
  }
}

/// Points `atom` at a new relation, and returns that relation's rule.
Clause projection(Literal& atom, std::optional<BlockId> block, Context& context) {
  Clause rule{.body = {atom}, .span = atom.span};
  std::vector<TypeId> columns;
  atom.terms.clear();
  for (Term& pattern : rule.body.front().terms) {
    for_each_leaf(pattern, [&](Term& leaf) {
      if (is_wildcard(leaf)) return;
      columns.push_back(leaf.type);
      rule.arguments.push_back(variable_term(rule.variables.add({"field", true}), leaf.span, leaf.type));
      atom.terms.push_back(std::exchange(leaf, rule.arguments.back()));
    });
  }
  rule.head = context.add_helper("fields", columns, block, atom.span);
  atom.meaning = rule.head;
  return rule;
}

}  // namespace

void project_hidden_fields(std::vector<Clause>& clauses, Context& context) {
  std::vector<Clause> added;
  for (Clause& clause : clauses) {
    if (clause.broken) continue;
    for_each_term_of(clause, Depth::Deep, [&](Term& term) {
      if (!is_extremum(term)) refuse_unnamed_ranges(term.body, context);
      if (!term.over_named_values) return;
      const bool one_atom = std::ranges::count_if(term.body, &Literal::is_positive_atom) == 1;
      for (Literal& literal : term.body) {
        if (hides_fields(literal, one_atom))
          added.push_back(projection(literal, context.relations[clause.head].block, context));
      }
    });
  }
  std::ranges::move(added, std::back_inserter(clauses));
}

}  // namespace gyre::lower
