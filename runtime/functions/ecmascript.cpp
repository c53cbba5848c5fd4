// The two syntaxes look alike, but differ in most details. So nothing passes through as written: each part
// that matches one byte is spelled out as the bytes that it matches.
//
// Classes and groups capture, though only the first group is read. It keeps RE2 from merging them with the
// alternatives beside them, which loses the `A` of `a|[aA]`.
#include "runtime/functions/ecmascript.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <charconv>
#include <mutex>
#include <regex>
#include <utility>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/functions/unicode.h"

namespace gyre {
namespace {

struct Malformed {};

std::string literal(char byte) { return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte)); }

using Bytes = std::bitset<UINT8_MAX + 1>;
constexpr size_t kAsciiBytes = 0x80;

/// The bytes that an escape or a bracket expression matches, whatever the host program's locale.
Bytes bytes_matching(std::string_view written) {
  // Parsing a pattern fills a cache in the locale, which all threads share.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::regex pattern;
  pattern.imbue(std::locale::classic());
  try {
    pattern.assign(written.begin(), written.end());
  } catch (const std::regex_error&) {
    throw Malformed();
  }
  Bytes members;
  for (size_t code = 0; code < members.size(); ++code) {
    const auto byte = static_cast<char>(code);
    members[code] = std::regex_match(&byte, &byte + 1, pattern);
  }
  return members;
}

std::string listed(const Bytes& bytes, size_t end) {
  std::string list;
  for (size_t code = 0; code < end; ++code) {
    if (bytes[code]) list += literal(static_cast<char>(code));
  }
  return list;
}

std::string byte_class(std::string_view written) {
  const Bytes members = bytes_matching(written);
  return members.none() ? R"([^\x00-\xff])" : "([" + listed(members, members.size()) + "])";
}

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < kAsciiBytes; }

/// The characters beyond ASCII, and their ranges, go to RE2 as they are. What the rest of the class says is
/// found out with one byte standing in for each of them.
std::string character_class(std::string_view written) {
  std::string rest;
  std::string wide;
  for (size_t at = 0; at < written.size();) {
    if (is_ascii(written[at])) {
      rest += written[at++];
      continue;
    }
    size_t end = end_of_character(written, at);
    if (end + 1 < written.size() && written[end] == '-' && !is_ascii(written[end + 1]))
      end = end_of_character(written, end + 1);
    if (rest.ends_with('-') && !rest.ends_with("\\-") && rest != "[-" && rest != "[^-") {
      rest += '\x7f';
      wide += R"(\x80-)";
    }
    wide += written.substr(at, end - at);
    rest += '\x80';
    at = end;
  }
  const Bytes members = bytes_matching(rest);
  const Bytes others = members >> (kAsciiBytes + 1);
  if (others.any() && others.count() < members.size() - kAsciiBytes - 1)
    throw Error(fmt::format("{} has a part of a character; write the character itself", written));
  const bool has_wide = members[kAsciiBytes];
  if (others.any()) {
    const std::string lacking = listed(~members, kAsciiBytes) + (has_wide ? "" : wide);
    return lacking.empty() ? R"(([\x00-\x{10ffff}]))" : "([^" + lacking + "])";
  }
  const std::string all = listed(members, kAsciiBytes) + (has_wide ? wide : "");
  return all.empty() ? R"([^\x00-\x{10ffff}])" : "([" + all + "])";
}

class Translator {
 public:
  Translator(std::string_view pattern, PatternUnit unit) : rest_(pattern), unit_(unit) {}

  std::string run() {
    while (!rest_.empty()) {
      if (std::string_view("*+?{").find(rest_.front()) == std::string_view::npos) {
        add_term();
      } else {
        add_repetition();
      }
    }
    if (!groups_.empty()) throw Malformed();
    return std::move(text_);
  }

 private:
  bool skip(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  std::string_view take(size_t bytes) {
    if (bytes > rest_.size()) throw Malformed();
    return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
  }

  void add_term() {
    const std::string_view start = rest_;
    const auto taken = [&] { return start.substr(0, start.size() - rest_.size()); };
    operand_.reset();
    if (skip("(?=") || skip("(?!")) throw Error(fmt::format("the lookahead {} needs backtracking", taken()));
    if (skip("|") || skip("^") || skip("$") || skip("\\b") || skip("\\B")) {
      text_ += taken();
    } else if (skip("(?:") || skip("(")) {
      groups_.push_back(text_.size());
      text_ += taken() == "(" && !std::exchange(has_group_, true) ? "(?P<first>" : "(";
    } else if (skip(")")) {
      if (groups_.empty()) throw Malformed();
      operand_ = groups_.back();
      groups_.pop_back();
      text_ += ')';
    } else {
      operand_ = text_.size();
      if (rest_.size() > 1 && rest_[0] == '\\' && rest_[1] >= '1' && rest_[1] <= '9')
        throw Error(fmt::format("the back-reference {} needs backtracking", take(2)));
      if (unit_ == PatternUnit::Character && rest_.size() > 1 && !is_ascii(rest_[1])) skip("\\");
      if (unit_ == PatternUnit::Character && !is_ascii(rest_.front())) {
        text_ += take(end_of_character(rest_, 0));
      } else if (skip_bracket() || skip_escape()) {
        text_ += unit_ == PatternUnit::Byte ? byte_class(taken()) : character_class(taken());
      } else {
        text_ += skip(".") ? R"([^\n\r])" : literal(take(1).front());
      }
    }
  }

  /// Refuses the escapes to which ECMAScript and Soufflé give different meanings.
  bool skip_escape() {
    if (!skip("\\")) return false;
    const std::string_view letter = take(1);
    if (letter == "c") throw Error(R"(write a control character as \xNN, and not with \c)");
    if (letter == "x") take(2);
    if (letter == "u") {
      const std::string_view digits = take(4);
      if (digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) throw Malformed();
      if (digits >= "0080")
        throw Error(fmt::format("\\u{} is not one byte; write the character itself", digits));
    }
    return true;
  }

  bool skip_bracket() {
    if (!skip("[")) return false;
    while (!skip("]")) {
      if (skip("[:") || skip("[.") || skip("[=")) {
        while (!skip("]")) take(1);
      } else if (!skip_escape()) {
        take(1);
      }
    }
    return true;
  }

  /// RE2 would read a count of many digits as plain text, so each is cut to one that it refuses.
  size_t count() {
    constexpr size_t kTooMany = 1'000'000;
    const std::string_view digits = take(rest_.find_first_not_of("0123456789"));
    if (digits.empty()) throw Malformed();
    size_t value = kTooMany;
    std::from_chars(digits.begin(), digits.end(), value);
    return std::min(value, kTooMany);
  }

  std::string repetition() {
    if (!skip("{")) return std::string(take(1));
    const size_t least = count();
    if (skip(",}")) return fmt::format("{{{},}}", least);
    const size_t most = skip(",") ? count() : least;
    if (!skip("}") || most < least) throw Malformed();
    return fmt::format("{{{},{}}}", least, most);
  }

  /// The group lets repetitions follow each other, as in `a{2}+`.
  void add_repetition() {
    if (!operand_) throw Malformed();
    text_.insert(*operand_, "(?:");
    text_ += repetition();
    text_ += skip("?") ? "?)" : ")";
  }

  std::string_view rest_;
  PatternUnit unit_;
  std::string text_;
  std::vector<size_t> groups_;     ///< Where each open one starts in `text_`.
  std::optional<size_t> operand_;  ///< Where the part starts that a repetition would repeat.
  bool has_group_ = false;
};

}  // namespace

std::optional<std::string> to_re2(std::string_view pattern, PatternUnit unit) {
  try {
    return Translator(pattern, unit).run();
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

}  // namespace gyre
