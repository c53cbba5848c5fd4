#include "runtime/system/control_groups.h"

#include <oneapi/tbb/info.h>

#include <fstream>

namespace gyre {

namespace fs = std::filesystem;

std::vector<fs::path> control_groups(const std::string& controller, const fs::path& root) {
  std::vector<fs::path> folders;
  std::ifstream list(root / "proc/self/cgroup");
  // A line is NUMBER:CONTROLLERS:/GROUP. That of version 2 names no controller.
  for (std::string number, names, path;
       std::getline(list, number, ':') && std::getline(list, names, ':') && std::getline(list, path);) {
    if (!names.empty() && (',' + names + ',').find(',' + controller + ',') == std::string::npos) continue;
    const fs::path top = root / "sys/fs/cgroup" / (names.empty() ? "" : controller);
    folders.push_back(top);
    for (const fs::path& step : fs::path(path).relative_path()) folders.push_back(folders.back() / step);
  }
  return folders;
}

int default_threads(const fs::path& root) {
  int64_t threads = tbb::info::default_concurrency();
  for (const fs::path& group : control_groups("cpu", root)) {
    int64_t quota = 0;  // No limit is "max" or -1.
    int64_t period = 0;
    std::ifstream(group / "cpu.max") >> quota >> period;
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0) threads = std::min(threads, (quota + period - 1) / period);
  }
  return static_cast<int>(threads);
}

}  // namespace gyre
