#include "runtime/database/prepared_program.h"

#include <ranges>

namespace gyre {

PreparedProgram::PreparedProgram(const Schedule& plan, std::unique_ptr<PipelineSource> code,
                                 const FunctorLibraries& libraries, const io::Context& context)
    : schedule(plan),
      pipelines(std::move(code)),
      functions(plan.types, context.pool, plan.functors, libraries, plan.wrap),
      notify(context.notify),
      wanted(output_relations(plan)),
      base(plan.relations.size()) {}

std::vector<RelationId> output_relations(const Schedule& schedule) {
  std::vector<RelationId> relations;
  std::ranges::transform(schedule.outputs, std::back_inserter(relations), &ScheduledOutput::needs);
  return relations;
}

std::set<RelationId> dependencies(const Schedule& schedule, const std::vector<RelationId>& wanted) {
  std::set<RelationId> needed(wanted.begin(), wanted.end());
  for (const Stage& stage : std::views::reverse(schedule.stages)) {
    if (std::ranges::none_of(stage.writes, [&](RelationId relation) { return needed.contains(relation); }))
      continue;
    needed.insert(stage.writes.begin(), stage.writes.end());
    needed.insert(stage.reads.begin(), stage.reads.end());
  }
  return needed;
}

std::set<RelationId> bases_for(const Schedule& schedule, const std::vector<RelationId>& wanted) {
  std::set<RelationId> bases;
  for (const RelationId relation : dependencies(schedule, wanted)) {
    if (const std::optional<RelationId> declared = schedule.relations[relation].base_of)
      bases.insert(*declared);
  }
  return bases;
}

BaseRows facts_of(const ScheduledRelation& declared, Memory& memory, size_t first) {
  const size_t arity = declared.schema.columns.size();
  BaseRowsBuilder rows(memory, arity);
  rows.add(std::span(declared.facts.words).subspan(first * arity), declared.facts.count - first);
  return rows.finish();
}

}  // namespace gyre
