// Starts the processes of `--processes` and `--hosts`, through mpirun.
#pragma once

#include <optional>

#include "launch/exit_status.h"
#include "launch/hosts.h"
#include "launch/progress_display.h"
#include "runtime/base/cancellation.h"

namespace gyre::launch {

/// Sets for how many seconds a process may give no sign of life.
constexpr const char* kSilenceVariable = "GYRE_SILENCE_SECONDS";

/// The path of one of the modules in runtime/cluster/mpi. Throws Error if Gyre was built without them.
std::string mpi_module(const std::string& file);

struct Job {
  std::vector<std::string> arguments;  ///< Of gyre, in each process.
  std::vector<Host> hosts;             ///< None is this machine alone.
  uint32_t processes = 0;              ///< 0 is one for each host.
  bool opens_ports = false;            ///< Anyone may connect to the job.
  std::optional<std::string> checkpoint_folder;
};

/// Waits for all its processes. It changes the environment, so this process must have no other thread.
ExitStatus run_job(const Job& job, ProgressDisplay& progress, const Cancellation& cancellation);

/// What the launcher tells a process that it starts.
struct Launch {
  int threads = 0;      ///< From the hosts file, or 0.
  std::string streams;  ///< Where standard input and output come from.

  /// To be called before this process opens any file.
  void set_up_streams() const;
};

/// If the launcher started this process, turns its arguments back into the user's.
std::optional<Launch> unwrap_arguments(std::vector<std::string>& arguments);

}  // namespace gyre::launch
