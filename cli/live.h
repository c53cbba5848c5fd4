// `gyre live`: applies batches of changes from standard input, and prints what each does to the outputs.
#pragma once

#include "cli/command_line.h"

namespace gyre::cli {

/// Fails if any batch was rejected. It uses the threads of the caller's task arena.
ExitStatus run_live(const CommandLine& line);

}  // namespace gyre::cli
