#include "compiler/check/rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/aggregates.h"
#include "compiler/check/constants.h"
#include "compiler/check/resolve.h"
#include "compiler/check/safety.h"
#include "compiler/check/typing.h"

namespace gyre::check {
namespace {

/// False if it takes a clause: to compute it, to inline it, or to find out what is wrong with it.
bool store_fact(const ast::Literal& fact, const Scope& scope, Context& context, CheckedRules& checked) {
  const auto id = context.relation_names.find(scope, fact.text);
  if (scope.overrides(fact)) return true;
  if (!id) return context.is_damaged(fact.text);
  const RelationInfo& info = context.relations[*id];
  if (info.broken) return true;
  logical::Relation& relation = context.program.relations[*id];
  if (info.inlined || info.block != scope.block ||
      !append_constants(fact.terms, relation.schema.columns, scope, context, relation.facts.words)) {
    return false;
  }
  ++relation.facts.count;
  checked.fact_spans[*id].push_back(fact.span);
  return true;
}

/// The rule of an inline relation may rely on its callers to bind the head's variables.
void scope(Clause& clause, Context& context) {
  if (!context.relations[clause.head].inlined) {
    scope_aggregates(clause, {}, context);
    return;
  }
  Clause on_its_own = clause;
  scope_aggregates(on_its_own, {}, context);
  if (is_safe(on_its_own)) {
    clause = std::move(on_its_own);
    return;
  }
  std::vector<VariableId> given;
  for_each_variable(clause.arguments,
                    [&](VariableId variable, SourceSpan /*span*/) { given.push_back(variable); });
  scope_aggregates(clause, given, context);
}

/// Casts among the subtypes of one type have done their work once the types are checked.
void erase_idle_casts(Clause& clause) {
  for_each_term_of(clause, Depth::Deep, [](Term& term) {
    while (is_idle_cast(term)) term = Term(std::move(term.operands.front()));
  });
}

bool has_no_meaning(const Term& term) {
  return term.form == Term::Form::Unsupported ||
         (term.form == Term::Form::Aggregate && term.means<FunctorId>() != nullptr);
}

}  // namespace

CheckedRules check_rules(const FlatProgram& flat, Context& context) {
  CheckedRules checked;
  std::vector<Clause>& clauses = checked.clauses;
  for (const auto& facts : flat.facts) {
    facts.item->for_each([&](const ast::Literal& fact) {
      if (store_fact(fact, *facts.scope, context, checked)) return;
      resolve_rule(checked.unpacked_facts.emplace_back(ast::Rule{{fact}}), *facts.scope, context, clauses);
    });
  }
  for (const auto& [rule, in] : flat.rules) resolve_rule(*rule, *in, context, clauses);
  for (const auto& [until, in] : flat.untils) resolve_until(*until, *in, context, clauses);
  for (const auto& [block, in] : flat.blocks) {
    if (block->count) resolve_count(*block->count, *in, context, clauses);
  }

  const bool has_subtypes =
      !context.ignore_subtypes &&
      std::ranges::any_of(context.types, [](const auto& type) { return type.parent.has_value(); });
  for (Clause& clause : clauses) {
    scope(clause, context);
    clause.broken = !infer_types(clause, context) || (has_subtypes && !check_subtypes(clause, context)) ||
                    contains(clause.arguments, Depth::Deep, has_no_meaning) ||
                    contains(clause.body, Depth::Deep, has_no_meaning);
    erase_idle_casts(clause);
  }
  return checked;
}

void warn_of_empty_relations(const std::vector<Clause>& clauses, const std::vector<std::string>& given_inputs,
                             Context& context) {
  IdVector<RelationId, bool> suspect(context.relations.size());
  for (const Clause& clause : clauses) {
    for_each_atom(clause,
                  [&](const Literal& atom, bool /*in_aggregate*/) { suspect[*atom.relation()] = true; });
  }
  for (const OutputDirective& output : context.program.outputs) suspect[output.relation] = true;
  for (const InputDirective& input : context.program.inputs) suspect[input.relation] = false;
  for (const Clause& clause : clauses) {
    if (!clause.subsumption) suspect[clause.head] = false;
  }
  for (const RelationId id : suspect.ids()) {
    const RelationInfo& info = context.relations[id];
    const logical::Relation& relation = context.program.relations[id];
    if (!suspect[id] || !info.top_level || info.advanced_by || relation.facts.count > 0 ||
        std::ranges::count(given_inputs, relation.schema.name) > 0)
      continue;
    context.diagnostics.warning(relation.span,
                                fmt::format("'{0}' is always empty; it has no rules, no facts and no "
                                            "'.input {0}'",
                                            relation.schema.name));
  }
}

}  // namespace gyre::check
