#pragma once

#include "optimizer/plan/rewritten.h"

namespace gyre {

/// Brings a rule to the form that the later passes and the join search rely on:
/// - an equality of two variables, or of a variable and a constant, is applied by substitution;
/// - outside counting aggregates and rules with `autoinc`, a variable that occurs once is a wildcard;
/// - what can fail in an aggregate's value, a range's bound or a bound on a variable is assigned first.
void normalize(logical::Rule& rule, const Rewritten& rewritten);

/// Adds `count : { body }` to the rule, and returns its result. The body shares no variable with the rest.
logical::Expression add_count(logical::Rule& rule, std::vector<logical::Literal> body);

void name_wildcards(logical::Atom& atom, logical::Rule& rule, const logical::Program& program);

/// Names the wildcards of a counting aggregate's only positive atom. From then on every such aggregate ranges
/// over the distinct values of its variables, however many atoms it has. It must be the first rewrite.
void name_counted_columns(logical::Rule& rule, const logical::Program& program);

}  // namespace gyre
