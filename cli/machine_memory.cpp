#include "cli/machine_memory.h"

#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "runtime/system/control_groups.h"

namespace gyre::cli {

size_t allowed_memory(const std::filesystem::path& root) {
  struct sysinfo machine{};
  sysinfo(&machine);
  size_t bytes = (machine.totalram + machine.totalswap) * machine.mem_unit;
  for (const std::filesystem::path& group : control_groups("memory", root)) {
    // A group without a limit has no number in its file.
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (size_t limit = 0; std::ifstream(group / file) >> limit) bytes = std::min(bytes, limit);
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
