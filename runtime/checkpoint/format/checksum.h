#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gyre::checkpoint {

static_assert(std::endian::native == std::endian::little, "checkpoints hold words as they are in memory");

inline std::string_view bytes_of(std::span<const uint64_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

/// XXH3, with 64 bits.
uint64_t checksum(std::string_view bytes, uint64_t seed = 0);

/// 16 digits.
std::string hexadecimal(uint64_t number);

inline std::string digest(std::string_view bytes) { return hexadecimal(checksum(bytes)); }

}  // namespace gyre::checkpoint
