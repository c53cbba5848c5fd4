// Numbers, unsigneds and floats as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/base/value.h"

namespace gyre {

/// The most characters that `write_numeric` writes.
constexpr size_t kLongestNumeric = 24;

/// Writes the fewest digits that read back exactly, and returns their end.
char* write_numeric(char* out, Word value, Kind kind);

struct ScannedNumeric {
  Word value = 0;
  size_t length = 0;  ///< 0 where the text does not start with a value of the kind.
  bool in_range = true;
};

/// Reads the value at the start of the text, after any white space. It may have a sign, and `0x` or `0b`.
ScannedNumeric scan_numeric(std::string_view text, Kind kind);

/// The value, if the text is nothing else but white space.
std::optional<Word> parse_numeric(std::string_view text, Kind kind);

/// A whole number that a program wrote as a float: `12.0`, `1.2e+01`, `1e+05`. Gives nothing where digits may
/// have been lost, as in `1.23457e+11` and from 2^53 on, or where the point may separate thousands, as in
/// `1.000`.
std::optional<Word> parse_whole_float(std::string_view text, Kind kind);

/// Why `parse_numeric` gives nothing: `"1.5" is not a whole number`.
std::string why_not_numeric(std::string_view text, Kind kind);

}  // namespace gyre
