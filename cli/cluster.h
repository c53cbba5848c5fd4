// What a command line means for a job of several processes.
#pragma once

#include "cli/command_line.h"
#include "launch/membership.h"

namespace gyre::cli {

/// Starts the processes of `--processes` or `--hosts` with these arguments, and waits for them all.
ExitStatus run_on_cluster(const CommandLine& line, const std::vector<std::string>& arguments);

/// Gives the line its cluster, and this process's part of its host's cores and memory where the line sets no
/// limit. Throws Error for a line that several processes cannot run.
void adapt_to_cluster(CommandLine& line, const launch::Allotment& allotment);

}  // namespace gyre::cli
