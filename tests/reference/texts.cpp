#include "tests/reference/texts.h"

#include <array>
#include <ctime>
#include <regex>

#include "runtime/base/text.h"

namespace gyre::reference {
namespace {

using enum Operation;

std::vector<std::string> parts_of(const std::string& text, const std::string& separator) {
  std::vector<std::string> parts(1);
  for (const char byte : text) {
    if (separator.empty() && !parts.back().empty() && (byte & 0xC0) != 0x80) parts.emplace_back();
    parts.back() += byte;
    if (separator.empty() || !parts.back().ends_with(separator)) continue;
    parts.back().resize(parts.back().size() - separator.size());
    parts.emplace_back();
  }
  return parts;
}

std::optional<Word> with_pattern(Operation operation, const std::string& pattern, const std::string& with,
                                 const std::string& text, ValuePool& pool) {
  try {
    const std::regex compiled(pattern);
    if (operation == Replace)
      return pool.intern_symbol(
          std::regex_replace(text, compiled, std::regex_replace(with, std::regex("\\$"), "$$$$")));
    std::smatch found;
    const bool matches = std::regex_search(text, found, compiled);
    return operation == Finds ? Word{matches}
                              : pool.intern_symbol(found.str(compiled.mark_count() > 0 ? 1 : 0));
  } catch (const std::regex_error&) {
    return std::nullopt;
  }
}

std::optional<Word> time_of(const std::string& text) {
  std::tm parts{};
  const char* end = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  return end != nullptr && *end == '\0' ? std::optional(from_number(timegm(&parts))) : std::nullopt;
}

std::optional<Word> text_of_time(const std::string& format, std::time_t time, ValuePool& pool) {
  std::tm parts{};
  if (gmtime_r(&time, &parts) == nullptr || parts.tm_year < -1900 || parts.tm_year >= 8100)
    return std::nullopt;
  std::array<char, 1000> text{};
  return pool.intern_symbol({text.data(), std::strftime(text.data(), text.size(), format.c_str(), &parts)});
}

}  // namespace

std::optional<Word> on_texts(Operation operation, const Row& operands, ValuePool& pool) {
  const auto text = [&](size_t operand) { return std::string(pool.symbol(operands[operand])); };
  std::string first = text(0);
  if (operation == Trim) return pool.intern_symbol(trim(first));
  if (operation == ToTime) return time_of(first);
  if (operation == FormatTime) return text_of_time(first, to_number(operands[1]), pool);
  if (operation == PartCount) return parts_of(first, text(1)).size();
  if (operation == Part) return pool.intern_symbol(parts_of(first, text(1)).at(operands[2]));
  if (operation != Lower && operation != Upper)
    return with_pattern(operation, first, text(1), text(operands.size() - 1), pool);
  for (char& byte : first)
    byte = operation == Lower ? std::tolower(byte, std::locale::classic())
                              : std::toupper(byte, std::locale::classic());
  return pool.intern_symbol(first);
}

}  // namespace gyre::reference
