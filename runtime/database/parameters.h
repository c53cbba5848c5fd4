#pragma once

#include <map>
#include <string>

#include "runtime/base/value_pool.h"
#include "runtime/schedule/schedule.h"

namespace gyre {

/// Values as text, by the parameter's name.
using ParameterSettings = std::map<std::string, std::string>;

/// Null for an unknown name. Throws Error for an alias, since setting that would change other instances too.
const Parameter* find_parameter(const IdVector<ParameterId, Parameter>& parameters, const std::string& name);

/// Throws Error for an unknown name, or a value of the wrong type.
Word parse_parameter(const Schedule& schedule, const std::string& name, const std::string& text,
                     ValuePool& pool);

/// A value for each of the schedule's parameters. Throws Error for an unknown name, a value of the wrong
/// type, or a parameter that has neither a setting nor a default. `advice` ends that last message.
std::vector<Word> resolve_parameters(const Schedule& schedule, const ParameterSettings& settings,
                                     ValuePool& pool, std::string_view advice = "; set it with -p {}=VALUE");

}  // namespace gyre
