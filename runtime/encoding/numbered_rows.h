#pragma once

#include "runtime/encoding/base_rows.h"

namespace gyre {

/// The rows with one more column, which counts from `first` in steps of `step`. So equal rows stay apart,
/// also those of `step` processes that each start at another remainder.
BaseRows numbered(const BaseRows& rows, Word first, Word step, Memory& memory);

}  // namespace gyre
