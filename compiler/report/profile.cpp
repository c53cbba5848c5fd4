#include "compiler/report/profile.h"

#include <cmath>
#include <map>

#include "compiler/report/json.h"
#include "runtime/base/lists.h"

namespace gyre {
namespace {

Json loop_json(const Schedule& schedule, LoopId id, const LoopProfile& profile) {
  const LoopInfo& loop = schedule.loops[id];
  Json supersteps = Json::array();
  for (const SuperstepProfile& superstep : profile.supersteps) {
    supersteps.push_back({{"working_set", superstep.working_set},
                          {"changed", superstep.changed},
                          {"seconds", superstep.seconds},
                          {"rows_moved", superstep.rows_moved},
                          {"bytes_sent", superstep.bytes_sent}});
  }
  return {{"relations", written_relations(schedule, id)},
          {"position", loop.where.position},
          {"strategy", spelling(strategy_that_ran(loop, profile))},
          {"runs", profile.runs},
          {"seconds", profile.seconds},
          {"supersteps", std::move(supersteps)}};
}

Json step_json(const StepProfile& step) {
  if (!step.is_counted) return nullptr;
  return {
      {"seconds", step.seconds}, {"estimated_rows", step.estimated_rows}, {"rows", std::llround(step.rows)}};
}

Json rule_json(const RuleProfile& rule) {
  Json plans = Json::array();
  for (const auto& [task, plan] : rule.plans) {
    plans.push_back({{"rewritten", task->rule},
                     {"steps", mapped(plan->steps, &StepProfile::text)},
                     {"by_step", mapped(plan->steps, step_json)},
                     {"runs", plan->runs},
                     {"abandoned_runs", plan->abandoned_runs},
                     {"rounds", plan->rounds},
                     {"seconds", plan->seconds},
                     {"estimated_rows", plan->steps.back().estimated_rows},
                     {"rows", std::llround(plan->steps.back().rows)}});
  }
  return {{"rule", rule.task->written},
          {"position", rule.task->where.position},
          {"seconds", rule.seconds},
          {"plans", std::move(plans)}};
}

}  // namespace

std::string profile_json(const Schedule& schedule, const Profile& profile, size_t peak_bytes,
                         std::string_view stopped) {
  Json phases;
  for (const auto& [name, seconds] : named_phases(profile.seconds)) phases[name] = seconds;
  Json loops = Json::array();
  for (const LoopId id : profile.loops.ids()) {
    if (profile.loops[id].runs > 0) loops.push_back(loop_json(schedule, id, profile.loops[id]));
  }
  Json processes = Json::array();
  for (const ProcessProfile& process : profile.processes) {
    processes.push_back({{"peak_bytes", process.peak_bytes},
                         {"peak_resident_bytes", process.peak_resident_bytes},
                         {"bytes_sent", process.bytes_sent}});
  }
  Json rules = Json::array();
  for (const RuleProfile& rule : rule_profiles(schedule, profile)) rules.push_back(rule_json(rule));
  return json_text({{"stopped", stopped.empty() ? Json() : Json(stopped)},
                    {"seconds", std::move(phases)},
                    {"peak_bytes", peak_bytes},
                    {"rows_moved", profile.rows_moved},
                    {"bytes_sent", profile.bytes_sent},
                    {"processes", std::move(processes)},
                    {"loops", std::move(loops)},
                    {"rules", std::move(rules)}});
}

std::vector<RuleProfile> rule_profiles(const Schedule& schedule, const Profile& profile) {
  std::vector<RuleProfile> rules;
  std::map<std::string_view, size_t> positions;
  for (const TaskId id : profile.tasks.ids()) {
    const Task& task = schedule.tasks[id];
    for (const PlanProfile& plan : profile.tasks[id]) {
      const auto [entry, is_new] = positions.try_emplace(task.where.position, rules.size());
      if (is_new) rules.push_back({&task});
      rules[entry->second].seconds += plan.seconds;
      rules[entry->second].plans.emplace_back(&task, &plan);
    }
  }
  std::ranges::sort(rules, std::greater{}, &RuleProfile::seconds);
  return rules;
}

std::vector<std::pair<std::string, double>> named_phases(const PhaseSeconds& seconds) {
  return {{"parse", seconds.parse}, {"optimize", seconds.optimize}, {"codegen", seconds.codegen},
          {"load", seconds.load},   {"index", seconds.index},       {"evaluate", seconds.evaluate},
          {"write", seconds.write}};
}

std::string_view spelling(Strategy strategy) {
  if (strategy == Strategy::Bulk) return "bulk";
  return strategy == Strategy::Microstep ? "microstep" : "incremental";
}

Strategy strategy_that_ran(const LoopInfo& loop, const LoopProfile& profile) {
  if (profile.ran_microsteps) return Strategy::Microstep;
  return loop.strategy == Strategy::Microstep ? Strategy::Incremental : loop.strategy;
}

}  // namespace gyre
