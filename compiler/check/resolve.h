// From a rule as written to its clauses: names are looked up, and disjunctions and heads multiplied out.
#pragma once

#include "compiler/check/context.h"
#include "compiler/syntax/ast.h"

namespace gyre::check {

// Each adds nothing if a name is wrong. The clauses point into the AST.

void resolve_rule(const ast::Rule& rule, const Scope& scope, Context& context, std::vector<Clause>& clauses);

/// `scope` is the block's. These two give the block its helper relation.
void resolve_count(const ast::Term& count, const Scope& scope, Context& context,
                   std::vector<Clause>& clauses);
void resolve_until(const ast::Until& until, const Scope& scope, Context& context,
                   std::vector<Clause>& clauses);

}  // namespace gyre::check
