#pragma once

#include "runtime/base/cancellation.h"

namespace gyre::cli {

/// From now on SIGINT and SIGTERM request this cancellation, and a closed pipe or an oversized file is an
/// error of the write and not the end of the process.
Cancellation& cancel_on_signals();

/// Has that cancellation requested when the time has passed.
void cancel_after(double seconds);

}  // namespace gyre::cli
