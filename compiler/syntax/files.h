#pragma once

#include <string>
#include <string_view>

namespace gyre::syntax {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Throws Error with the cause alone.
std::string read_text(const std::string& path);

/// What all the names of one file have in common.
std::string file_identity(const std::string& path);

/// Without its `.` and `..`, unless a symbolic link gives them a meaning.
std::string tidy_path(const std::string& path);

}  // namespace gyre::syntax
