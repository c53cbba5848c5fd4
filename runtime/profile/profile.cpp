#include "runtime/profile/profile.h"

#include <fmt/core.h>

#include <algorithm>

namespace gyre {

void add_plan(std::vector<PlanProfile>& plans, PlanProfile added) {
  const auto known = std::ranges::find_if(plans, [&](const PlanProfile& plan) {
    return std::ranges::equal(plan.steps, added.steps, {}, &StepProfile::text, &StepProfile::text);
  });
  if (known == plans.end()) return plans.push_back(std::move(added));
  known->runs += added.runs;
  known->abandoned_runs += added.abandoned_runs;
  known->seconds += added.seconds;
  known->rounds += added.rounds;
  for (size_t line = 0; line < added.steps.size(); ++line) {
    known->steps[line].estimated_rows += added.steps[line].estimated_rows;
    known->steps[line].rows += added.steps[line].rows;
    known->steps[line].seconds += added.steps[line].seconds;
  }
}

std::vector<std::string> written_relations(const Schedule& schedule, LoopId loop) {
  std::vector<std::string> names;
  for (const RelationId relation : schedule.loops[loop].relations) {
    const std::string& name = schedule.relations[relation].schema.written_name();
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::string describe_rule(const Task& task) {
  return fmt::format("in the rule at {}: {}", task.where.position, task.written);
}

std::string describe_progress(const Progress& progress, const Schedule& schedule) {
  std::string text;
  const auto add = [&](std::string_view part) {
    text += fmt::format("{}{}", text.empty() ? "" : ", ", part);
  };
  if (const RelationId relation{progress.reading}; relation.index < schedule.relations.size())
    add("reading " + schedule.relations[relation].schema.name);
  if (const RelationId relation{progress.writing}; relation.index < schedule.relations.size())
    add("writing " + schedule.relations[relation].schema.name);
  if (const LoopId loop{progress.loop}; loop.index < schedule.loops.size()) {
    std::ranges::for_each(written_relations(schedule, loop), add);
    text += progress.units > 0 ? fmt::format(" still changing, with {} of {} parts done",
                                             progress.units_done.load(), progress.units.load())
                               : fmt::format(" still changing in superstep {}", progress.superstep + 1);
  }
  if (const TaskId task{progress.task}; task.index < schedule.tasks.size())
    add(describe_rule(schedule.tasks[task]));
  return text;
}

}  // namespace gyre
