// Passes over ordinary text sixteen bytes at a time.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace gyre::io {

/// The bytes from the space to the end of ASCII, but for a few that mean something in a dialect.
class PlainBytes {
 public:
  void exclude(char byte) {
    if (!has(byte)) return;
    excluded_.push_back({Bytes{} + static_cast<int8_t>(byte)});
  }

  /// The first byte that is not plain, or `end`.
  [[nodiscard]] const char* skip(const char* at, const char* end) const {
    if (end - at < kWidth) {
      while (at != end && has(*at)) ++at;
      return at;
    }
    // The last step overlaps the one before it.
    for (const char* const last = end - kWidth;; at = end - at < 2 * kWidth ? last : at + kWidth) {
      Bytes bytes;
      std::memcpy(&bytes, at, sizeof bytes);
      const auto [low, high] = others(bytes);
      if ((low | high) != 0)
        return at + ((low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8);
      if (at == last) return end;
    }
  }

  [[nodiscard]] bool has_all(std::string_view text) const {
    return skip(text.data(), text.data() + text.size()) == text.data() + text.size();
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr ptrdiff_t kWidth = 16;
  using Bytes = int8_t __attribute__((vector_size(kWidth)));
  struct Excluded {
    Bytes in_every_lane;
  };

  [[nodiscard]] bool has(char byte) const { return others(Bytes{} + static_cast<int8_t>(byte))[0] == 0; }

  /// All ones in the place of each byte that is not plain. Those beyond ASCII are negative.
  [[nodiscard]] std::array<uint64_t, 2> others(Bytes bytes) const {
    auto found = bytes < ' ';
    for (const Excluded& byte : excluded_) found |= bytes == byte.in_every_lane;
    return std::bit_cast<std::array<uint64_t, 2>>(found);
  }

  std::vector<Excluded> excluded_;
};

}  // namespace gyre::io
