// From the patterns of `match` to RE2's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gyre {

/// What `.` or a class matches one of. These need RE2's Latin-1 mode and its UTF-8 mode.
enum class PatternUnit : uint8_t { Byte, Character };

/// Takes ECMAScript's syntax as C++ and so Soufflé read it. The result matches the same texts, and its only
/// named group is the pattern's first. Gives nothing for a malformed pattern. Throws Error, with the reason
/// alone, for one that has no translation.
std::optional<std::string> to_re2(std::string_view pattern, PatternUnit unit);

}  // namespace gyre
