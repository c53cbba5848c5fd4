#include "runtime/exec/profile.h"

#include <fmt/core.h>

#include <algorithm>

namespace gyre {
namespace {

/// A helper's name ends with that of the relation that it serves, and perhaps a number: "#part of path 2". So
/// does "next rank". A slice goes on: "#path for one from". A local that shares its name is "name#2".
std::string_view written_name(std::string_view name) {
  name = name.substr(0, name.find(" for one "));
  name = name.substr(0, name.find(' ', name.find_last_not_of(" 0123456789")));
  name.remove_prefix(name.rfind(' ') + 1);
  if (name.starts_with('#')) name.remove_prefix(1);
  return name.substr(0, name.find('#'));
}

}  // namespace

std::vector<std::string> written_relations(const LoopInfo& loop) {
  std::vector<std::string> names;
  for (const std::string& relation : loop.relations) {
    const std::string_view name = written_name(relation);
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  return names;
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
    std::ranges::for_each(written_relations(schedule.loops[loop]), add);
    text += progress.units > 0 ? fmt::format(" still changing, with {} of {} parts done",
                                             progress.units_done.load(), progress.units.load())
                               : fmt::format(" still changing in superstep {}", progress.superstep + 1);
  }
  if (const TaskId task{progress.task}; task.index < schedule.tasks.size()) {
    const Task& running = schedule.tasks[task];
    add(fmt::format("in the rule at {}: {}", running.where.position, running.written));
  }
  return text;
}

}  // namespace gyre
