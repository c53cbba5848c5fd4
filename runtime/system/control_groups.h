// The limits of Linux's control groups, in both versions. `root` holds /proc and /sys.
#pragma once

#include <filesystem>
#include <vector>

namespace gyre {

/// The folders of all groups whose limits for this controller bind this process: its own, and those above.
std::vector<std::filesystem::path> control_groups(const std::string& controller,
                                                  const std::filesystem::path& root);

/// The number of threads wherever the user gives none: the cores that this process may run on, or its quota
/// of CPU time, rounded up, if that is less.
int default_threads(const std::filesystem::path& root = "/");

}  // namespace gyre
