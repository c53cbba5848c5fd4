#include "runtime/job/parameters.h"

#include <fmt/core.h>

#include "runtime/base/error.h"
#include "runtime/base/value_text.h"

namespace gyre {

std::vector<Word> resolve_parameters(const Schedule& schedule, const ParameterSettings& settings,
                                     ValuePool& pool) {
  std::string declared;
  for (const Parameter& parameter : schedule.parameters) {
    if (!parameter.name.starts_with('#')) declared += (declared.empty() ? "" : ", ") + parameter.name;
  }
  for (const auto& [name, text] : settings) {
    if (std::ranges::count(schedule.parameters, name, &Parameter::name) > 0) continue;
    throw Error(fmt::format("error: the program has no parameter '{}'; {}", name,
                            declared.empty() ? "it declares none" : "it has " + declared));
  }
  std::vector<Word> values;
  for (const Parameter& parameter : schedule.parameters) {
    const auto setting = settings.find(parameter.name);
    if (setting == settings.end() && !parameter.default_value) {
      throw Error(located_message(
          parameter.where, "error",
          fmt::format("the parameter '{0}' has no default; set it with -p {0}=VALUE", parameter.name)));
    }
    try {
      values.push_back(setting == settings.end()
                           ? *parameter.default_value
                           : parse_value(setting->second, parameter.type, schedule.types, pool));
    } catch (const Error& cause) {
      throw Error(
          located_message(parameter.where, "error",
                          fmt::format("bad value for the parameter '{}': {}", parameter.name, cause.what())));
    }
  }
  return values;
}

}  // namespace gyre
