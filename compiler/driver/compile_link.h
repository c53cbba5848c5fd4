#pragma once

#include <string>
#include <vector>

#include "runtime/base/cancellation.h"

namespace gyre {

/// The bytes of a shared library, linked by the system's `cc` against the runtime that was installed with
/// this program. The library looks for that runtime beside itself, and then where it is now.
std::string link_library(const std::vector<std::string>& objects, const std::string& file_name,
                         const Cancellation& cancellation);

}  // namespace gyre
