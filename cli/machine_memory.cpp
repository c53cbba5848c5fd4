#include "cli/machine_memory.h"

#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace gyre::cli {
namespace {

namespace fs = std::filesystem;

/// A group is also bound by the limits of those above it. One without a limit has no number in its file.
size_t least_limit(const fs::path& root, fs::path group, const char* file) {
  size_t least = std::numeric_limits<size_t>::max();
  for (;; group = group.parent_path()) {
    if (size_t limit = 0; std::ifstream(root / group / file) >> limit) least = std::min(least, limit);
    if (group.empty()) return least;
  }
}

}  // namespace

size_t allowed_memory(const fs::path& root) {
  struct sysinfo machine{};
  sysinfo(&machine);
  size_t bytes = (machine.totalram + machine.totalswap) * machine.mem_unit;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const fs::path group = line.substr(line.find('/') + 1);
    if (line.starts_with("0::/")) {
      bytes = std::min(bytes, least_limit(root / "sys/fs/cgroup", group, "memory.max"));
    } else if (line.find(":memory:/") != std::string::npos) {
      bytes = std::min(bytes, least_limit(root / "sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return bytes - (bytes / 10);
}

size_t resident_memory() {
  size_t mapped = 0;
  size_t resident = 0;
  size_t shared = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> shared;
  return (resident - std::min(shared, resident)) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace gyre::cli
