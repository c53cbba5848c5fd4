#include "optimizer/schedule/optimize.h"

#include "optimizer/placement/exchanges.h"
#include "optimizer/placement/partial_aggregates.h"
#include "optimizer/placement/replication.h"
#include "optimizer/properties/storage.h"
#include "optimizer/rewrite/constants.h"
#include "optimizer/rewrite/copies.h"
#include "optimizer/rewrite/dead_rules.h"
#include "optimizer/rewrite/decompose.h"
#include "optimizer/rewrite/keeps.h"
#include "optimizer/rewrite/linearize.h"
#include "optimizer/rewrite/microstep_forms.h"
#include "optimizer/rewrite/normalize.h"
#include "optimizer/rewrite/nothing_between.h"
#include "optimizer/rewrite/pairings.h"
#include "optimizer/rewrite/precomputation.h"
#include "optimizer/rewrite/special_relations.h"
#include "optimizer/rewrite/subqueries.h"
#include "optimizer/rewrite/survey.h"
#include "optimizer/rewrite/twins.h"
#include "optimizer/schedule/changes.h"
#include "optimizer/schedule/stages.h"
#include "runtime/base/error.h"

namespace gyre {
namespace {

PlacementSetting placement_setting(const OptimizerOptions& options) {
  return {options.partitions, options.iteration.value_or(Strategy::Microstep) == Strategy::Microstep,
          options.placement};
}

void normalize_all(Rewritten& rewritten) {
  for_each_rule(rewritten.program, [&](logical::Rule& rule) { normalize(rule, rewritten); });
}

RelationSet saved_relations(const Rewritten& rewritten, const OptimizerOptions& options) {
  RelationSet saved;
  for (const RelationId relation : rewritten.roles.ids()) {
    if (options.saved.contains(rewritten.name_of(relation))) saved.insert(relation);
  }
  return saved;
}

void decompose(Rewritten& rewritten, const OptimizerOptions& options) {
  decompose_fixpoints(rewritten, saved_relations(rewritten, options), [&](const RuleSet& rules) {
    return options.partitions == 1 || can_replicate_reads(rules, rewritten, placement_setting(options));
  });
}

void lay_out(Plan& plan, const OptimizerOptions& options) {
  const logical::Program& program = plan.program();
  Schedule& schedule = plan.schedule;
  const RuleSet surveyable = surveyable_rules(plan.rewritten);
  Domains domains = infer_domains(plan.rewritten, options.held, surveyable);
  if (options.partitions > 1)
    drop_large_dictionaries(domains, plan.rewritten, surveyable, placement_setting(options));
  schedule.survey = add_survey(plan.rewritten, domains);
  const IdVector<RelationId, RelationLayout> layouts = choose_layouts(plan.rewritten, domains);
  for (const RelationId id : program.relations.ids()) {
    const logical::Relation& relation = program.relations[id];
    schedule.relations.push_back({.schema = relation.schema,
                                  .layout = layouts[id],
                                  .base_of = plan.rewritten.roles[id].base_of,
                                  .choice_domains = relation.choice_domains,
                                  .size_limit = relation.size_limit,
                                  .is_restricted = plan.rewritten.roles[id].is_restricted,
                                  .facts = relation.facts,
                                  .equations = relation.equations});
  }
  schedule.domains = std::move(domains.domains);
  plan.is_derived.resize(program.relations.size());
  for_each_rule(program, [&](const logical::Rule& rule) { plan.is_derived[rule.head] = 1; });
}

}  // namespace

void refuse_unsupported(const logical::Program& program) {
  const auto refusal = [&](const logical::Unsupported& form) {
    return located_message(excerpt(program.sources, form.span), "error", "Gyre cannot run " + form.what);
  };
  if (!program.unsupported.empty()) throw Error(joined(program.unsupported, refusal, "\n"));
}

/// docs/internals/rewrites.md says what each pass does. Each relation's Want says what they may change.
Rewritten rewrite(logical::Program program, const OptimizerOptions& options) {
  refuse_unsupported(program);
  program = lower_keeps(std::move(program), options.wrap);
  for_each_rule(program, [&](logical::Rule& rule) { name_counted_columns(rule, program); });
  Rewritten rewritten(std::move(program), options.wrap);
  if (!options.iteration) postpone_ties(rewritten);
  lower_special_relations(rewritten);
  normalize_all(rewritten);
  if (wanted_relations(rewritten.program).empty()) return rewritten;
  remove_dead_rules(rewritten);
  linearize_closures(rewritten);
  remove_copies(rewritten);
  push_constants(rewritten);
  normalize_all(rewritten);
  substitute_pairings(rewritten);
  bound_by_nearest_rows(rewritten);
  normalize_all(rewritten);
  extract_subqueries(rewritten);
  normalize_all(rewritten);
  precompute_parts(rewritten);
  normalize_all(rewritten);
  if (!options.iteration) decompose(rewritten, options);
  normalize_all(rewritten);
  remove_copies_of_helpers(rewritten);
  if (!options.iteration) unfold_middle_relations(rewritten);
  return rewritten;
}

std::unique_ptr<Plan> make_plan(Rewritten rewritten, const ValuePool& pool, const OptimizerOptions& options) {
  // Checkpoints know a relation by its rules before this.
  merge_twins(rewritten, saved_relations(rewritten, options));
  if (options.partitions == 1) prepare_for_changes(rewritten);
  if (options.partitions > 1) aggregate_partially(rewritten, placement_setting(options));
  auto plan = std::make_unique<Plan>(std::move(rewritten), pool);
  const logical::Program& program = plan->program();
  plan->schedule = {.types = program.types,
                    .parameters = program.parameters,
                    .functors = program.functors,
                    .inputs = program.inputs,
                    .outputs = plan->rewritten.outputs,
                    .wrap = options.wrap,
                    .partitions = options.partitions,
                    .forces_changes = options.iteration == Strategy::Incremental};
  plan->schedule.parameters.resize(program.parameters.size() - plan->rewritten.context_parameters.size());
  lay_out(*plan, options);
  schedule_stages(*plan, options);
  if (options.partitions > 1) add_exchanges(*plan, placement_setting(options));
  for (const ScheduledRelation& relation : plan->schedule.relations)
    plan->set_layouts.push_back(set_layout(relation.layout));
  return plan;
}

}  // namespace gyre
