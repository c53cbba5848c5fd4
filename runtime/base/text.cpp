#include "runtime/base/text.h"

#include <fmt/core.h>
#include <utf8/core.h>

#include <cstdint>
#include <cstring>

namespace gyre {
namespace {

size_t ascii_length(std::string_view text) {
  size_t length = 0;
  for (uint64_t bytes = 0; length + sizeof bytes <= text.size(); length += sizeof bytes) {
    std::memcpy(&bytes, text.data() + length, sizeof bytes);
    if ((bytes & 0x8080'8080'8080'8080U) != 0) break;
  }
  while (length < text.size() && static_cast<unsigned char>(text[length]) < 0x80) ++length;
  return length;
}

void append_escaped(std::string& out, char byte) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t";
  constexpr std::string_view kLetters = "\"\\nrt";
  const auto code = static_cast<unsigned char>(byte);
  if (const size_t special = kSpecial.find(byte); special != std::string_view::npos) {
    out += {'\\', kLetters[special]};
  } else if (code < 0x20 || code == 0x7f) {
    out += fmt::format("\\x{:02x}", code);
  } else {
    out += byte;
  }
}

}  // namespace

size_t find_invalid_utf8(std::string_view text) {
  const char* const end = text.data() + text.size();
  const char* const invalid = utf8::find_invalid(text.data() + ascii_length(text), end);
  return invalid == end ? std::string_view::npos : static_cast<size_t>(invalid - text.data());
}

std::string quoted_text(std::string_view text) {
  std::string out = "\"";
  while (true) {
    const size_t invalid = find_invalid_utf8(text);
    for (const char byte : text.substr(0, invalid)) append_escaped(out, byte);
    if (invalid == std::string_view::npos) return out + '"';
    out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[invalid]));
    text.remove_prefix(invalid + 1);
  }
}

std::string quoted_excerpt(std::string_view text) {
  size_t length = 60;
  if (text.size() <= length) return quoted_text(text);
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) --length;
  return quoted_text(text.substr(0, length)) + "...";
}

}  // namespace gyre
