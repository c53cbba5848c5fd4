// `gyre farm` and `gyre worker`. This process has the program and its results; python/gyre/farm has the
// workers.
#pragma once

#include "cli/command_line.h"

namespace gyre::cli {

ExitStatus run_farm(const CommandLine& line);

/// Turns this process into a worker. Returns only by throwing Error.
[[noreturn]] void become_worker(const CommandLine& line, int threads);

}  // namespace gyre::cli
