#pragma once

#include <cstdint>

namespace gyre::why {

enum class Format : uint8_t { Text, Json, Html };

}  // namespace gyre::why
