#pragma once

#include <string>
#include <vector>

namespace gyre::launch {

struct Host {
  std::string name;  ///< As ssh takes it, and never starting with a dash.
  int threads = 0;   ///< 0 if the line does not say.
};

/// Reads lines of `HOST [THREADS]`, in which `#` starts a comment. Throws Error for a bad line, or if there
/// is no host.
std::vector<Host> read_hosts(const std::string& path);

}  // namespace gyre::launch
