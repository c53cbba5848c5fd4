// Splits delimited text into records and fields.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gyre::io {

/// How much a line looks like a comment.
enum class Marker : uint8_t {
  None,
  Attached,  ///< `#word`, `%word` or `//word`, which may as well be a symbol.
  Apart,     ///< The marker is followed by a space, a ruled line or nothing.
};

struct Dialect {
  static constexpr std::string_view kBlanks = "";  ///< Any run of spaces and tabs.
  static constexpr std::string_view kWholeLine = "\n";

  std::string delimiter;
  bool quotes = false;    ///< RFC 4180.
  bool saved = false;     ///< There may be comments, blank rows, and spaces around a quoted field.
  bool brackets = false;  ///< A delimiter between `[` and `]` does not count.
  bool branches = false;  ///< Nor does one between the parentheses of a field that starts with `$`.
  bool swapped = false;   ///< See `BlockReader::swaps_line_ends`.
  std::optional<bool> skips_comments;  ///< Set if every line with a marker is a comment, or none is.

  [[nodiscard]] Marker comment_marker(std::string_view line) const;

  /// For messages: "tabs", "commas".
  [[nodiscard]] std::string separators() const;
};

struct Field {
  std::string_view raw;  ///< Without its enclosing quotes, but with inner ones still doubled.
  bool quoted = false;

  [[nodiscard]] bool is_blank() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] std::string text() const;
};

struct Record {
  /// The stated limit on a row's width.
  static constexpr size_t kMostFields = 65'536;

  enum class Flaw : uint8_t { None, OpenQuote, TextAfterQuote, TooWide };

  std::vector<Field> fields;  ///< After a flaw, it is in the last one.
  std::string_view text;      ///< Without its line end.
  size_t length = 0;          ///< With its line end.
  uint64_t lines = 0;
  Flaw flaw = Flaw::None;

  [[nodiscard]] bool is_blank() const;
};

/// Splits the first record of a text that ends with a line feed.
void split_record(std::string_view text, const Dialect& dialect, Record& record);

/// The length of the whole records at the start of a text that ends with a line feed.
size_t whole_records_length(std::string_view text, const Dialect& dialect);

/// Turns each carriage return into a line feed, and each line feed into a return.
void swap_line_ends(std::span<char> text);

}  // namespace gyre::io
