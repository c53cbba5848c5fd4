// Small helpers for text that users wrote.
#pragma once

#include <string>
#include <string_view>

namespace gyre {

constexpr bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

constexpr std::string_view trim_front(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return trim_front(text);
}

/// The position of the first byte that is not part of valid UTF-8, or `npos`.
size_t find_invalid_utf8(std::string_view text);

/// In double quotes, with escapes for quotes, backslashes, control characters and bytes that are not UTF-8.
std::string quoted_text(std::string_view text);

/// As `quoted_text`, and cut to a length that suits a message.
std::string quoted_excerpt(std::string_view text);

}  // namespace gyre
