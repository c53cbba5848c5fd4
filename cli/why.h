#pragma once

#include "cli/command_line.h"

namespace gyre::cli {

/// `gyre why`, on the threads of the caller's task arena. It calls `leave` before it frees any rows.
ExitStatus run_why(const CommandLine& line, ExitStatus (*leave)(ExitStatus));

}  // namespace gyre::cli
