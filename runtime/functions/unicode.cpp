#include "runtime/functions/unicode.h"

#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

#include "runtime/base/source.h"

namespace gyre {
namespace {

const uint8_t* bytes_of(std::string_view text) { return reinterpret_cast<const uint8_t*>(text.data()); }

using Conversion = decltype(u8_tolower);

std::string converted(std::string_view text, Conversion convert) {
  size_t length = 0;
  const std::unique_ptr<uint8_t, decltype(&std::free)> bytes(
      convert(bytes_of(text), text.size(), nullptr, nullptr, nullptr, &length), std::free);
  if (!bytes) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(bytes.get()), length};
}

/// The library is slow, so it gets only what is not ASCII. There, the letters from `first` on are flipped.
std::string in_case(std::string_view text, Conversion convert, char first) {
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  std::string result;
  result.reserve(text.size());
  for (const char* at = text.begin(); at != text.end();) {
    for (; at != text.end() && is_ascii(*at); ++at)
      result += static_cast<char>(*at >= first && *at <= first + ('z' - 'a') ? *at ^ ('a' - 'A') : *at);
    const char* const start = std::exchange(at, std::find_if(at, text.end(), is_ascii));
    if (start != at) result += converted({start, at}, convert);
  }
  return result;
}

bool is_white_space(std::string_view character) {
  ucs4_t code = 0;
  const int length = u8_mbtouc(&code, bytes_of(character), character.size());
  return std::cmp_equal(length, character.size()) && uc_is_property_white_space(code);
}

}  // namespace

/// Only a sigma depends on its neighbours.
std::string lower_case(std::string_view text) {
  return text.find("Σ") == std::string_view::npos ? in_case(text, u8_tolower, 'A')
                                                  : converted(text, u8_tolower);
}

std::string upper_case(std::string_view text) { return in_case(text, u8_toupper, 'a'); }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_white_space(text.substr(0, end_of_character(text, 0))))
    text.remove_prefix(end_of_character(text, 0));
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && !starts_character(text[last])) --last;
    if (!is_white_space(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return text;
}

size_t end_of_character(std::string_view text, size_t start) {
  size_t end = start + 1;
  while (end < text.size() && !starts_character(text[end])) ++end;
  return end;
}

}  // namespace gyre
