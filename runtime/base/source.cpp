#include "runtime/base/source.h"

#include <fmt/core.h>

#include <algorithm>

namespace gyre {
namespace {

std::string_view line_of(std::string_view text, uint32_t line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

}  // namespace

Excerpt excerpt(const SourceFiles& files, SourceSpan span) {
  if (span.line == 0) return {};
  // A very long line is cut to the characters around the position.
  constexpr uint32_t kContext = 100;
  const SourceFile& file = files[span.file];
  std::string shown;
  std::string marks;
  uint32_t column = 0;
  for (const char byte : line_of(file.text, span.line)) {
    if (starts_character(byte)) ++column;
    if (column + kContext < span.column) continue;
    if (column > span.column + kContext) break;
    shown += byte;
    if (starts_character(byte) && column < span.column) marks += byte == '\t' ? '\t' : ' ';
  }
  marks += '^';
  const uint32_t rest_of_line = column > span.column ? column - span.column : 0;
  marks.append(std::min({std::max(span.length, 1U) - 1, rest_of_line, kContext}), '~');
  return {fmt::format("{}:{}:{}", file.name, span.line, span.column),
          fmt::format("\n  {}\n  {}", shown, marks)};
}

std::string located_message(const Excerpt& where, std::string_view severity, std::string_view message) {
  return fmt::format("{}{}{}: {}{}", where.position, where.position.empty() ? "" : ": ", severity, message,
                     where.quote);
}

}  // namespace gyre
