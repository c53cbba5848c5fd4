#include "compiler/lower/front_end.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/declarations.h"
#include "compiler/check/query.h"
#include "compiler/check/rules.h"
#include "compiler/check/safety.h"
#include "compiler/check/strata.h"
#include "compiler/lower/flatten.h"
#include "compiler/lower/ground_facts.h"
#include "compiler/lower/hidden_fields.h"
#include "compiler/lower/inlining.h"
#include "compiler/lower/optional_columns.h"
#include "compiler/lower/subsumption.h"
#include "compiler/syntax/files.h"
#include "compiler/syntax/reader.h"
#include "optimizer/plan/walk.h"
#include "runtime/base/error.h"

namespace gyre {
namespace {

void add_rules(const std::vector<check::Clause>& clauses, check::Context& context, CheckedProgram& checked) {
  logical::Program& program = context.program;
  IdVector<RelationId, logical::Group*> group_of(program.relations.size());
  for_each_group(program, [&](logical::Group& group) {
    for (const RelationId relation : group.relations) group_of[relation] = &group;
  });
  lower::GroundFacts ground_facts(program.types, context.pool);
  for (const check::Clause& clause : clauses) {
    if (clause.subsumption || clause.broken) continue;
    logical::Rule rule = lower::flatten_rule(clause, context);
    if (clause.body.empty() && ground_facts.store(rule, program.relations[rule.head].facts)) {
      checked.fact_spans[rule.head].push_back(rule.span);
    } else {
      group_of[rule.head]->rules.push_back(std::move(rule));
    }
  }
}

/// A successor has its state's columns and `keep`, and no other way to merge rows.
void refuse_other_merging_in_states(check::Context& context) {
  for (const RelationId id : context.relations.ids()) {
    const logical::Relation& relation = context.program.relations[id];
    if (context.relations[id].advanced_by && relation.size_limit) {
      context.unsupported("'.limitsize' for a relation that a block advances", relation.span);
    }
    if (context.relations[id].advanced_by &&
        (relation.equivalence || !relation.choice_domains.empty() || !relation.subsumptions.empty())) {
      context.unsupported("'next' for a relation with 'eqrel', 'choice-domain' or a subsumption",
                          relation.span);
    }
  }
}

/// No library needs to have a functor that nothing calls.
void drop_uncalled_functors(logical::Program& program) {
  const IdVector<FunctorId, Functor> declared = std::exchange(program.functors, {});
  if (declared.empty()) return;
  IdVector<FunctorId, std::optional<FunctorId>> kept(declared.size());
  const auto renumber = [&](logical::Expression& expression) {
    auto* call = std::get_if<logical::Call>(&expression.node);
    FunctorId* functor = call != nullptr ? std::get_if<FunctorId>(&call->function) : nullptr;
    if (functor == nullptr) return;
    if (!kept[*functor]) kept[*functor] = program.functors.add(declared[*functor]);
    *functor = *kept[*functor];
  };
  for_each_rule(program, [&](logical::Rule& rule) { for_each_expression_of_rule(rule, renumber); });
  for (logical::Relation& relation : program.relations) {
    for (logical::Subsumption& subsumption : relation.subsumptions) {
      for_each_literal_of_rule(subsumption,
                               [&](logical::Literal& literal) { for_each_expression(literal, renumber); });
    }
  }
}

void lower_program(const check::FlatProgram& flat, const FrontEndOptions& options, check::Context& context,
                   CheckedProgram& checked) {
  context.ignore_subtypes = std::ranges::count(flat.pragmas, "legacy", &ast::Pragma::key) > 0;
  declare_types(flat, context);
  declare_parameters(flat, context);
  declare_relations(flat, context);
  declare_functors(flat, context);
  declare_blocks(flat, context);
  declare_io(flat, context);

  check::CheckedRules rules = check_rules(flat, context);
  std::vector<check::Clause>& clauses = rules.clauses;
  checked.fact_spans = std::move(rules.fact_spans);
  give_query_its_columns(clauses, context);
  warn_of_empty_relations(clauses, options.given_inputs, context);
  lower::box_optional_columns(clauses, context);
  lower::expand_inline_relations(clauses, context);
  for (check::Clause& clause : clauses)
    clause.broken = !check_safety(clause, context.diagnostics) || clause.broken;
  lower::project_hidden_fields(clauses, context);
  context.program.strata = stratify(clauses, context);
  lower::lower_subsumptions(clauses, context);
  context.diagnostics.throw_if_errors();

  add_rules(clauses, context, checked);
  refuse_other_merging_in_states(context);
  drop_uncalled_functors(context.program);
}

}  // namespace

CheckedProgram check_program(std::vector<SourceFile> files, const FrontEndOptions& options, ValuePool& pool) {
  CheckedProgram checked;
  Diagnostics diagnostics(checked.program.sources);
  ast::Program written = syntax::read_program(
      std::move(files), {options.include_folders, options.macros, options.preprocessor_cache},
      checked.program.sources, diagnostics);
  checked.program.rule_texts = std::move(written.rule_texts);
  check::FlatProgram flat = check::instantiate(written.body, diagnostics);
  for (const auto& [key, value] : options.pragmas) flat.pragmas.insert(flat.pragmas.begin(), {key, value});
  check::Context context(checked.program, pool, diagnostics, written.damaged_names);
  if (!options.allows_query) refuse_queries(flat, diagnostics);
  lower_program(flat, options, context, checked);
  checked.warnings = diagnostics.warnings();
  for (const RelationId relation : context.relations.ids()) {
    if (context.relations[relation].inlined) checked.inlined.push_back(relation);
  }
  for (const auto& [key, value] : flat.pragmas) checked.pragmas.emplace(key, value);
  return checked;
}

SourceFile read_source_file(const std::string& path) {
  try {
    return {path, syntax::read_text(path)};
  } catch (const Error& cause) {
    throw Error(fmt::format("error: cannot read the program '{}': {}", path, cause.what()));
  }
}

}  // namespace gyre
