// Keeps everyone but the job's own processes away from Open MPI's ports.
#pragma once

#include <string>

namespace gyre::launch {

/// A secret for runtime/cluster/mpi/signing.cpp. Throws Error if this kernel cannot sign with it.
std::string new_job_key();

/// A script for `sh`, which mpirun runs in place of ssh. It logs in with its arguments, and expects the
/// remote command to be `sh -s DAEMON...`. That shell looks for the daemon in the folder `programs` first. If
/// there is a key, it learns that from its standard input, and preloads the module `signing` into the daemon.
std::string login_script(const std::string& programs, const std::string& key, const std::string& signing);

}  // namespace gyre::launch
