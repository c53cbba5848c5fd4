#pragma once

#include "runtime/api/image.h"
#include "runtime/api/instance.h"

namespace gyre::api {

/// What `gyre compile` has put in a library. Throws VersionMismatch if that was another build.
std::unique_ptr<Code> library_code(const gyre_program& program);

}  // namespace gyre::api
