#include "runtime/database/parameters.h"

#include <fmt/core.h>

#include "runtime/base/error.h"
#include "runtime/base/value_text.h"

namespace gyre {

const Parameter* find_parameter(const IdVector<ParameterId, Parameter>& parameters, const std::string& name) {
  for (const Parameter& parameter : parameters) {
    if (parameter.name == name) return &parameter;
    if (std::ranges::count(parameter.aliases, name) == 0) continue;
    throw Error(
        located_message(parameter.where, "error",
                        fmt::format("'.init' made '{0}' the same parameter as '${1}'; set '{1}' instead",
                                    name, parameter.name)));
  }
  return nullptr;
}

Word parse_parameter(const Schedule& schedule, const std::string& name, const std::string& text,
                     ValuePool& pool) {
  const Parameter* found = find_parameter(schedule.parameters, name);
  if (found == nullptr) {
    std::string declared;
    for (const Parameter& parameter : schedule.parameters)
      declared += (declared.empty() ? "" : ", ") + parameter.name;
    throw Error(fmt::format("error: the program has no parameter '{}'; {}", name,
                            declared.empty() ? "it declares none" : "it has " + declared));
  }
  try {
    return parse_value(text, found->type, schedule.types, pool);
  } catch (const Error& cause) {
    throw Error(located_message(found->where, "error",
                                fmt::format("bad value for the parameter '{}': {}", name, cause.what())));
  }
}

std::vector<Word> resolve_parameters(const Schedule& schedule, const ParameterSettings& settings,
                                     ValuePool& pool, std::string_view advice) {
  std::map<std::string, Word> given;
  for (const auto& [name, text] : settings) given[name] = parse_parameter(schedule, name, text, pool);
  std::vector<Word> values;
  for (const Parameter& parameter : schedule.parameters) {
    const auto setting = given.find(parameter.name);
    if (setting == given.end() && !parameter.default_value) {
      throw Error(located_message(parameter.where, "error",
                                  fmt::format("the parameter '{}' has no default{}", parameter.name,
                                              fmt::format(fmt::runtime(advice), parameter.name))));
    }
    values.push_back(setting == given.end() ? *parameter.default_value : setting->second);
  }
  return values;
}

}  // namespace gyre
