// How a program would run, in terms of the user's rules.
#pragma once

#include <string>

#include "compiler/report/estimates.h"

namespace gyre {

enum class ExplainFormat : uint8_t { Text, Dot, Json };

/// The joins are those that a run would choose if its relations had the sizes estimated from `base`. A
/// relation that has an input, but no rows in `base`, is given an assumed size.
std::string explain(const Plan& plan, ExplainFormat format, const BaseSizes& base = {});

}  // namespace gyre
