#include "runtime/checkpoint/format/checksum.h"

#include <fmt/core.h>
#include <xxhash.h>

namespace gyre::checkpoint {

uint64_t checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string hexadecimal(uint64_t number) { return fmt::format("{:016x}", number); }

}  // namespace gyre::checkpoint
