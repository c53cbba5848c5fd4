#pragma once

#include "tests/reference/operations.h"

namespace gyre::reference {

/// The operations from Lower to FormatTime, by the C++ and C libraries. They know only ASCII's letters and
/// spaces, and times in the form `2026-03-01T12:30:00`.
std::optional<Word> on_texts(Operation operation, const Row& operands, ValuePool& pool);

}  // namespace gyre::reference
