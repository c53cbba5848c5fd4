#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/id.h"

namespace gyre {

using FileId = Id<struct FileTag>;

/// A stretch of one line of a program. Lines and columns count from 1, columns and lengths in characters.
/// Line 0 means that there is no position.
struct SourceSpan {
  FileId file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t length = 0;
  friend auto operator<=>(const SourceSpan&, const SourceSpan&) = default;
};

/// Whether a byte of UTF-8 text takes a column.
constexpr bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

struct SourceFile {
  std::string name;
  std::string text;
  std::vector<size_t> landmarks;  ///< Set by `index_lines`, so that an excerpt need not count from the top.

  void index_lines();
};

using SourceFiles = IdVector<FileId, SourceFile>;

/// Each rule and `.until` as it was written, on one line, by the span of each of its heads.
using RuleTexts = std::map<SourceSpan, std::string>;

/// A position with all that a message needs to show it, so that it outlives the program's text.
struct Excerpt {
  std::string position;  ///< "file:line:column", or empty.
  std::string quote;     ///< The line and a caret below it, each after a line break; or empty.

  /// The quoted line alone.
  [[nodiscard]] std::string line() const;
};

Excerpt excerpt(const SourceFiles& files, SourceSpan span);

/// "file:line:column: severity: message", then the quote.
std::string located_message(const Excerpt& where, std::string_view severity, std::string_view message);

}  // namespace gyre
