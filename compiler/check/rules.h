#pragma once

#include "compiler/check/context.h"
#include "compiler/check/instances.h"

namespace gyre::check {

struct CheckedRules {
  std::vector<Clause> clauses;
  std::deque<ast::Rule> unpacked_facts;  ///< Clauses point into them.
  std::map<RelationId, std::vector<SourceSpan>> fact_spans;
};

/// Resolves, scopes and types every rule. Facts that are constants go straight to their relations. Safety is
/// left open, since inlining decides it.
CheckedRules check_rules(const FlatProgram& flat, Context& context);

/// A relation that is read and never filled usually lacks its `.input`.
void warn_of_empty_relations(const std::vector<Clause>& clauses, const std::vector<std::string>& given_inputs,
                             Context& context);

}  // namespace gyre::check
