#pragma once

#include <span>

#include "runtime/base/value_pool.h"

namespace gyre {

/// Sorts distinct symbols by their bytes, in parallel if they are many.
void sort_symbols(std::span<Word> handles, const ValuePool& pool);

}  // namespace gyre
