// From the patterns of `match` to RE2's.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gyre {

/// Takes ECMAScript's syntax as C++ and so Soufflé read it. The result matches the same texts in RE2's
/// Latin-1 mode, and its only named group is the pattern's first. Gives nothing for a malformed pattern.
/// Throws Error, with the reason alone, for one that has no translation.
std::optional<std::string> to_re2(std::string_view pattern);

}  // namespace gyre
