#include "runtime/functions/time_text.h"

#include <chrono>
#include <clocale>
#include <ctime>

#include "runtime/base/text.h"

namespace gyre {
namespace {

constexpr int64_t kMinute = 60;
constexpr int64_t kHour = 60 * kMinute;
constexpr int64_t kDay = 24 * kHour;

/// Both the extended form, `2026-03-01T12:30:00+01:00`, and the basic one, `20260301T123000+0100`.
class TimeParser {
 public:
  explicit TimeParser(std::string_view text) : rest_(text) {}

  std::optional<int64_t> parse() {
    int64_t time = date();
    if (skip("Tt ")) {
      time += clock(true);
      skip(" ");
      if (skip("+")) {
        time -= clock(false);
      } else if (skip("-")) {
        time += clock(false);
      } else {
        skip("Zz");
      }
    }
    return is_valid_ && rest_.empty() ? std::optional(time) : std::nullopt;
  }

 private:
  bool skip(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[nodiscard]] bool at_digit() const {
    return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9';
  }

  int number(size_t digits, int most) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits, rest_.remove_prefix(1))
      value = (10 * value) + rest_.front() - '0';
    is_valid_ = is_valid_ && digits == 0 && value <= most;
    return value;
  }

  int64_t date() {
    const std::chrono::year year(number(4, 9999));
    const bool extended = skip("-");
    const int month = number(2, 12);
    const int day = extended && rest_.empty() ? 1 : skip("-") == extended ? number(2, 31) : 0;
    const std::chrono::year_month_day whole = year / month / day;
    is_valid_ = is_valid_ && whole.ok();
    return std::chrono::sys_days(whole).time_since_epoch().count() * kDay;
  }

  int64_t clock(bool is_time_of_day) {
    int64_t seconds = number(2, is_time_of_day ? 24 : 23) * kHour;
    if (skip(":") || at_digit()) seconds += number(2, 59) * kMinute;
    if (is_time_of_day && (skip(":") || at_digit())) {
      seconds += number(2, 60);
      if (skip(".,")) {
        is_valid_ = is_valid_ && at_digit();
        while (at_digit()) rest_.remove_prefix(1);
      }
    }
    is_valid_ = is_valid_ && seconds <= kDay;
    return seconds;
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

}  // namespace

std::optional<int64_t> parse_time(std::string_view text) { return TimeParser(trim(text)).parse(); }

std::optional<std::string> format_time(std::string_view format, int64_t time) {
  constexpr int64_t kYear0 = -62'167'219'200;
  constexpr int64_t kYear10000 = 253'402'300'800;
  constexpr size_t kMostBytesPerCode = 128;
  std::tm parts{};
  if (time < kYear0 || time >= kYear10000 || gmtime_r(&time, &parts) == nullptr) return std::nullopt;
  parts.tm_zone = "UTC";
  // The space tells an empty result from one that does not fit. `%s` would go by the machine's zone.
  std::string codes = " ";
  for (size_t at = 0; at < format.size();) {
    const std::string_view code = format.substr(at, format[at] == '%' ? 2 : 1);
    // ISO 8601 wants four digits for any year.
    codes += code == "%s" ? std::to_string(time) : code == "%Y" ? "%04Y" : code == "%F" ? "%04Y-%m-%d" : code;
    at += code.size();
  }
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  std::string text(codes.size() * kMostBytesPerCode, '\0');
  const size_t length = strftime_l(text.data(), text.size(), codes.c_str(), &parts, plain);
  return length == 0 ? std::nullopt : std::optional(text.substr(1, length - 1));
}

}  // namespace gyre
