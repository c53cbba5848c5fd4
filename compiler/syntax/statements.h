// For interactive use: where the statements in typed text begin and end.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gyre {

/// How a query begins, and the name of the relation that holds its answer.
constexpr std::string_view kQueryRelation = "?-";

struct SplitText {
  /// Each from its first token to its last; a whole component or `.iterate` block is one. A statement with a
  /// syntax error is among them if no further text could mend it.
  std::vector<std::string> statements;
  std::vector<size_t> offsets;  ///< Where each of them starts.
  /// The last statement or comment if it is not finished, to the end of the text; else empty.
  std::string incomplete;
};

SplitText split_statements(std::string_view text);

/// Whether `line` goes on with a declaration that was already whole: with a `|`, or with a qualifier.
bool continues(std::string_view declaration, std::string_view line);

/// Whether two texts differ only in their blanks and comments.
bool same_tokens(std::string_view left, std::string_view right);

/// Whether `name` is one of the tokens of `text`.
bool mentions(std::string_view text, std::string_view name);

}  // namespace gyre
