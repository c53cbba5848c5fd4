#include "runtime/base/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/text.h"

namespace gyre {
namespace {

constexpr uint32_t kLinesPerLandmark = 64;

std::string_view line_of(std::string_view text, uint32_t line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

}  // namespace

void SourceFile::index_lines() {
  landmarks.clear();
  size_t lines = 0;
  for (size_t end = text.find('\n'); end != std::string::npos; end = text.find('\n', end + 1)) {
    if (++lines % kLinesPerLandmark == 0) landmarks.push_back(end + 1);
  }
}

std::string Excerpt::line() const { return std::string(trim(line_of(quote, 2))); }

Excerpt excerpt(const SourceFiles& files, SourceSpan span) {
  if (span.line == 0) return {};
  // A very long line is cut to the characters around the position.
  constexpr uint32_t kContext = 100;
  const SourceFile& file = files[span.file];
  std::string shown;
  std::string marks;
  uint32_t column = 0;
  const size_t passed = std::min<size_t>((span.line - 1) / kLinesPerLandmark, file.landmarks.size());
  const std::string_view rest =
      std::string_view(file.text).substr(passed == 0 ? 0 : file.landmarks[passed - 1]);
  for (const char byte : line_of(rest, span.line - static_cast<uint32_t>(passed * kLinesPerLandmark))) {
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
