// The spaces around a value of a saved file. Text that was pasted from a web page or a document has no-break
// and other spaces of Unicode there, which look like the ordinary one and count as it does.
#pragma once

#include <string_view>

#include "runtime/base/text.h"

namespace gyre::io {

constexpr bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

/// Unlike `std::tolower`, whatever the locale of a library's host.
constexpr char ascii_lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}
constexpr bool is_ascii_letter(char byte) { return ascii_lower(byte) >= 'a' && ascii_lower(byte) <= 'z'; }
constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// The length of the space beyond ASCII that the text starts with, or 0.
constexpr size_t wide_space_length(std::string_view text) {
  if (text.starts_with("\u00A0")) return 2;
  const std::string_view first = text.substr(0, 3);
  const bool is_wide_space = (first.size() == 3 && first >= "\u2000" && first <= "\u200A") ||
                             first == "\u202F" || first == "\u205F" || first == "\u3000";
  return is_wide_space ? 3 : 0;
}

constexpr std::string_view without_padding(std::string_view text) {
  const auto ends_with_space_of = [&](size_t length) {
    return text.size() >= length && wide_space_length(text.substr(text.size() - length)) == length;
  };
  for (text = trim(text); !text.empty() && !(is_ascii(text.front()) && is_ascii(text.back()));
       text = trim(text)) {
    if (const size_t length = wide_space_length(text); length > 0) {
      text.remove_prefix(length);
    } else if (ends_with_space_of(2)) {
      text.remove_suffix(2);
    } else if (ends_with_space_of(3)) {
      text.remove_suffix(3);
    } else {
      break;
    }
  }
  return text;
}

constexpr bool has_padding(std::string_view text) { return without_padding(text).size() != text.size(); }

}  // namespace gyre::io
