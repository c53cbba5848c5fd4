#include "optimizer/schedule/optimize.h"

#include "optimizer/placement/dictionaries.h"
#include "optimizer/placement/exchanges.h"
#include "optimizer/placement/partial_aggregates.h"
#include "optimizer/properties/storage.h"
#include "optimizer/rewrite/constants.h"
#include "optimizer/rewrite/copies.h"
#include "optimizer/rewrite/dead_rules.h"
#include "optimizer/rewrite/decompose.h"
#include "optimizer/rewrite/linearize.h"
#include "optimizer/rewrite/normalize.h"
#include "optimizer/rewrite/special_relations.h"
#include "optimizer/rewrite/subqueries.h"
#include "optimizer/rewrite/survey.h"
#include "optimizer/schedule/stages.h"
#include "runtime/base/error.h"

namespace gyre {
namespace {

std::vector<RelationId> held_whole(const Rewritten& rewritten, const OptimizerOptions& options) {
  std::vector<RelationId> whole = options.also_wanted;
  for (const RelationId relation : rewritten.program.relations.ids()) {
    if (options.undivided.contains(rewritten.name_of(relation))) whole.push_back(relation);
  }
  return whole;
}

void rewrite(Rewritten& rewritten, const OptimizerOptions& options) {
  logical::Program& program = rewritten.program;
  const auto normalize_all = [&] {
    for_each_rule(program, [&](logical::Rule& rule) { normalize(rule, rewritten); });
  };
  for_each_rule(program, [&](logical::Rule& rule) { name_counted_columns(rule, program); });
  lower_special_relations(rewritten);
  normalize_all();
  const RelationSet wanted = wanted_relations(rewritten, options.also_wanted);
  if (options.exposes_relations || wanted.empty()) return;
  remove_dead_rules(rewritten, wanted);
  linearize_closures(rewritten);
  remove_copies(rewritten, wanted);
  push_constants(rewritten, wanted);
  normalize_all();
  extract_subqueries(rewritten);
  normalize_all();
  if (!options.iteration && options.partitions == 1)
    decompose_fixpoints(rewritten, held_whole(rewritten, options), options.may_stream && !options.resumable);
  normalize_all();
  RelationSet named = wanted_relations(rewritten, options.also_wanted);
  for (const RelationId relation : program.relations.ids()) {
    if (options.keeps_names && !rewritten.name_of(relation).starts_with('#')) named.insert(relation);
  }
  remove_copies(rewritten, named);
}

void lay_out(Plan& plan, const OptimizerOptions& options, const PlacementSetting& setting) {
  const logical::Program& program = plan.program();
  Schedule& schedule = plan.schedule;
  const bool may_survey = !options.exposes_relations && options.partitions == 1;
  Domains domains =
      infer_domains(plan.rewritten, options.held, may_survey ? surveyable_rules(plan.rewritten) : RuleSet());
  if (options.partitions > 1) drop_large_dictionaries(domains, plan.rewritten, setting);
  schedule.survey = add_survey(plan.rewritten, domains);
  const IdVector<RelationId, RelationLayout> layouts = choose_layouts(plan.rewritten, domains);
  for (const RelationId id : program.relations.ids()) {
    const logical::Relation& relation = program.relations[id];
    schedule.relations.push_back({relation.schema,
                                  layouts[id],
                                  {},
                                  plan.rewritten.roles[id].base_of,
                                  relation.choice_domains,
                                  relation.size_limit});
  }
  schedule.domains = std::move(domains.domains);
  plan.is_derived.resize(program.relations.size());
  for_each_rule(program, [&](const logical::Rule& rule) { plan.is_derived[rule.head] = 1; });
}

}  // namespace

void refuse_unsupported(const logical::Program& program) {
  std::string message;
  for (const logical::Unsupported& form : program.unsupported) {
    if (!message.empty()) message += '\n';
    message += located_message(excerpt(program.sources, form.span), "error", "Gyre cannot run " + form.what);
  }
  if (!message.empty()) throw Error(message);
}

std::unique_ptr<Plan> optimize(logical::Program program, const ValuePool& pool,
                               const OptimizerOptions& options) {
  refuse_unsupported(program);
  auto plan = std::make_unique<Plan>(Rewritten(std::move(program), options.wrap), pool);
  rewrite(plan->rewritten, options);
  if (options.observe) options.observe(plan->rewritten);
  const PlacementSetting setting{options.partitions,
                                 options.iteration.value_or(Strategy::Microstep) == Strategy::Microstep,
                                 options.placement};
  if (options.partitions > 1) aggregate_partially(plan->rewritten, setting);
  Schedule& schedule = plan->schedule;
  schedule.types = plan->program().types;
  schedule.parameters = plan->program().parameters;
  schedule.functors = plan->program().functors;
  schedule.inputs = plan->program().inputs;
  schedule.outputs = plan->rewritten.outputs;
  schedule.wrap = options.wrap;
  lay_out(*plan, options, setting);
  schedule_stages(*plan, options);
  if (options.partitions > 1) add_exchanges(*plan, setting);
  return plan;
}

}  // namespace gyre
