#pragma once

#include <cstddef>

namespace gyre {

/// Chooses the pages for what has not been touched yet of a block from `Memory`. Huge ones, which it starts
/// with, are quicker to fill and to reach, but a single write makes megabytes resident.
void use_huge_pages(void* block, size_t bytes, bool huge);

}  // namespace gyre
