#include "runtime/base/number_text.h"

#include <fmt/compile.h>

#include <charconv>
#include <cmath>

#include "runtime/base/text.h"

namespace gyre {
namespace {

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Takes a `0x` or `0b` off the text, if a digit of that base follows it.
int take_base(std::string_view& text, Kind kind) {
  if (text.size() < 3 || text[0] != '0') return 10;
  if (std::isxdigit(static_cast<unsigned char>(text[2])) != 0 && (skip(text, "0x") || skip(text, "0X")))
    return 16;
  return kind != Kind::Float && (text[2] == '0' || text[2] == '1') && skip(text, "0b") ? 2 : 10;
}

}  // namespace

char* write_numeric(char* out, Word value, Kind kind) {
  if (kind == Kind::Number) return fmt::format_to(out, FMT_COMPILE("{}"), to_number(value));
  if (kind == Kind::Unsigned) return fmt::format_to(out, FMT_COMPILE("{}"), value);
  return fmt::format_to(out, FMT_COMPILE("{}"), to_float(value));
}

ScannedNumeric scan_numeric(std::string_view text, Kind kind) {
  std::string_view digits = trim_front(text);
  const bool negative = skip(digits, "-");
  if (!negative) skip(digits, "+");
  const int base = take_base(digits, kind);
  if (digits.empty() || digits.front() == '-') return {};
  const char* const first = digits.data();
  const char* const end = first + digits.size();
  ScannedNumeric scanned;
  std::from_chars_result result{};
  if (kind == Kind::Float) {
    double size = 0;
    const auto format = base == 16 ? std::chars_format::hex : std::chars_format::general;
    result = std::from_chars(first, end, size, format);
    scanned.value = from_float(negative ? -size : size);
  } else {
    Word size = 0;
    result = std::from_chars(first, end, size, base);
    scanned.value = negative ? 0 - size : size;
    scanned.in_range =
        size == 0 || (kind == Kind::Unsigned ? !negative : (scanned.value >= kSignBit) == negative);
  }
  if (result.ec == std::errc::invalid_argument) return {};
  scanned.in_range = scanned.in_range && result.ec == std::errc{};
  scanned.length = static_cast<size_t>(result.ptr - text.data());
  return scanned;
}

std::optional<Word> parse_numeric(std::string_view text, Kind kind) {
  const ScannedNumeric scanned = scan_numeric(text, kind);
  if (scanned.length == 0 || !scanned.in_range || !trim_front(text.substr(scanned.length)).empty())
    return std::nullopt;
  return scanned.value;
}

std::optional<Word> parse_whole_float(std::string_view text, Kind kind) {
  constexpr double kExactBelow = 0x1p53;
  text = trim(text);
  const double value = to_float(parse_numeric(text, Kind::Float).value_or(kNan));
  if (!(std::abs(value) < kExactBelow) || value != std::trunc(value) || (kind == Kind::Unsigned && value < 0))
    return std::nullopt;
  const size_t mark = std::min(text.find_first_of("eE"), text.size());
  const size_t point = std::min(text.find('.'), mark);
  const int64_t exponent =
      mark < text.size() ? to_number(scan_numeric(text.substr(mark + 1), Kind::Number).value) : 0;
  const std::string_view decimals = point < mark ? text.substr(point + 1, mark - point - 1) : "";
  if (mark == text.size() && decimals.size() == 3 && std::abs(value) < 1000) return std::nullopt;
  if (exponent < 0) return std::nullopt;
  const auto shift = static_cast<size_t>(exponent);
  if (shift > decimals.size() ? !decimals.empty()
                              : decimals.find_first_not_of('0', shift) != std::string_view::npos)
    return std::nullopt;
  return from_number(static_cast<int64_t>(value));
}

std::string why_not_numeric(std::string_view text, Kind kind) {
  text = trim(text);
  if (text.empty()) return "the value is empty, where a number is expected";
  const std::string shown = quoted_excerpt(text);
  if (scan_numeric(text, kind).length == text.size()) {
    if (kind == Kind::Float) return shown + " is out of range for a `float`";
    if (kind == Kind::Unsigned) return shown + " is out of range for an `unsigned` (0 to 2^64 - 1)";
    return shown + " is out of range for a `number` (-2^63 to 2^63 - 1)";
  }
  if (std::isfinite(to_float(parse_numeric(text, Kind::Float).value_or(kNan))))
    return shown + " is not written as a whole number; a fraction or an exponent needs the type `float`";
  if (text.find_first_not_of("+-0123456789,.'_") == std::string_view::npos &&
      text.find_first_of(",'_") != std::string_view::npos)
    return shown + " is not a number: write a decimal point, and no thousands separators";
  return shown + " is not a number";
}

}  // namespace gyre
