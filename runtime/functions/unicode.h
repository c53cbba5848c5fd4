// The functions on text that need Unicode's tables. They depend on no locale.
#pragma once

#include <string>
#include <string_view>

namespace gyre {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

/// Without the white space at its ends.
std::string_view trimmed(std::string_view text);

/// Where the character that starts at `start` ends.
size_t end_of_character(std::string_view text, size_t start);

}  // namespace gyre
