// Times as text. A time is a number of seconds since 1970 in UTC, whatever the machine's zone and locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gyre {

/// Reads an ISO 8601 date, perhaps with a time of day and a zone. A fraction of a second is dropped.
std::optional<int64_t> parse_time(std::string_view text);

/// With the codes of `strftime`. Gives nothing for a time outside the years 0 to 9999.
std::optional<std::string> format_time(std::string_view format, int64_t time);

}  // namespace gyre
