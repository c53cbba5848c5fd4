// Starts the processes of `--processes` and `--hosts`, through mpirun.
#pragma once

#include "cli/command_line.h"

namespace gyre::cli {

/// Sets for how many seconds a process may give no sign of life.
constexpr const char* kSilenceVariable = "GYRE_SILENCE_SECONDS";

/// The path of one of the modules in runtime/cluster/mpi. Throws Error if Gyre was built without them.
std::string mpi_module(const std::string& file);

/// Runs gyre with these arguments in each process, and waits for them all.
ExitStatus launch(const CommandLine& line, const std::vector<std::string>& arguments);

/// What the launcher tells a process that it starts.
struct Launch {
  int threads = 0;      ///< From the hosts file, or 0.
  std::string streams;  ///< Where standard input and output come from.

  /// To be called before this process opens any file.
  void set_up_streams() const;
};

/// If the launcher started this process, turns its arguments back into the user's.
std::optional<Launch> unwrap_arguments(std::vector<std::string>& arguments);

}  // namespace gyre::cli
