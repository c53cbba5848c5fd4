#pragma once

#include <cstddef>

namespace gyre::cli {

/// What this process may take of the machine, or of its control group, with a margin for everything else.
size_t allowed_memory();

/// The bytes in memory that are the process's own, and not a mapped file's.
size_t resident_memory();

}  // namespace gyre::cli
