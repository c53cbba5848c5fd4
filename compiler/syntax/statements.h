// For interactive use: where the statements in typed text begin and end.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gyre {

struct SplitText {
  /// Each from its first token to its last; a whole component or `.iterate` block is one. A statement with a
  /// syntax error is among them if no further text could mend it.
  std::vector<std::string> statements;
  /// The last statement or comment if it is not finished, to the end of the text; else empty.
  std::string incomplete;
};

SplitText split_statements(std::string_view text);

}  // namespace gyre
