#pragma once

#include <cstddef>
#include <filesystem>

namespace gyre::cli {

/// What this process may take of the machine, or of its control group, with a margin for everything else.
/// `root` holds /proc and /sys.
size_t allowed_memory(const std::filesystem::path& root = "/");

/// The bytes in memory that are the process's own, and not a mapped file's.
size_t resident_memory();

}  // namespace gyre::cli
