#include "runtime/io/fields.h"

#include <algorithm>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

constexpr size_t kNone = std::string_view::npos;

class Splitter {
 public:
  Splitter(std::string_view text, const Dialect& dialect, Record& record)
      : text_(text), dialect_(dialect), record_(record) {}

  void split() {
    record_.fields.clear();
    record_.flaw = Record::Flaw::None;
    record_.lines = 1;
    find_line_end();
    // A stray quote in a comment must not swallow the lines below.
    if (dialect_.comment_marker(line()) == Marker::Apart) text_ = text_.substr(0, line_feed_ + 1);
    if (dialect_.delimiter.empty()) at_ = after_padding(0);
    do {
      if (record_.fields.size() == Record::kMostFields) {
        record_.flaw = Record::Flaw::TooWide;
        break;
      }
      const size_t quote = dialect_.saved ? after_padding(at_) : at_;
      if (dialect_.quotes && text_[quote] == '"') {
        take_quoted(quote + 1);
      } else {
        take_bare();
      }
    } while (record_.flaw == Record::Flaw::None && take_delimiter());
    record_.text = line();
    record_.length = line_feed_ + 1;
  }

 private:
  [[nodiscard]] std::string_view line() const { return text_.substr(0, end_); }

  void find_line_end() {
    end_ = line_feed_ = text_.find('\n', at_);
    while (end_ > at_ && text_[end_ - 1] == '\r' && (dialect_.saved || end_ == line_feed_)) --end_;
  }

  [[nodiscard]] size_t after_blanks(size_t at) const {
    while (text_[at] == ' ' || (text_[at] == '\t' && dialect_.delimiter != "\t")) ++at;
    return at;
  }

  [[nodiscard]] size_t after_padding(size_t at) const {
    for (at = after_blanks(at); !is_ascii(text_[at]);) {
      const size_t length = wide_space_length(text_.substr(at));
      if (length == 0) break;
      at = after_blanks(at + length);
    }
    return at;
  }

  [[nodiscard]] size_t next_delimiter(size_t at) const {
    const bool blanks = dialect_.delimiter.empty();
    return std::min(blanks ? line().find_first_of(" \t", at) : line().find(dialect_.delimiter, at), end_);
  }

  /// The first delimiter outside all brackets. Once they fail to balance, they count no more in this record.
  size_t delimiter_outside(char opener, char closer) {
    const size_t first = next_delimiter(at_);
    if (unbalanced_) return first;
    int64_t depth = 0;
    for (size_t at = at_, end = first; depth >= 0; end = next_delimiter(end + 1)) {
      for (; at < end && depth >= 0; ++at) depth += int{text_[at] == opener} - int{text_[at] == closer};
      if (depth == 0) return end;
      if (end == end_) break;
    }
    unbalanced_ = true;
    return first;
  }

  void take_bare() {
    size_t end = 0;
    if (dialect_.branches && text_[at_] == '$') {
      end = delimiter_outside('(', ')');
    } else {
      end = dialect_.brackets ? delimiter_outside('[', ']') : next_delimiter(at_);
    }
    record_.fields.push_back({text_.substr(at_, end - at_), false});
    at_ = end;
  }

  void take_quoted(size_t start) {
    size_t quote = text_.find('"', start);
    while (quote != kNone && text_[quote + 1] == '"') quote = text_.find('"', quote + 2);
    const std::string_view raw = text_.substr(start, quote - start);
    record_.fields.push_back({raw, true});
    if (quote == kNone) {
      record_.flaw = Record::Flaw::OpenQuote;
      return;
    }
    at_ = quote + 1;
    if (quote > line_feed_) {
      record_.lines += static_cast<uint64_t>(std::ranges::count(raw, '\n'));
      find_line_end();
    }
    if (dialect_.saved && !dialect_.delimiter.empty()) at_ = after_padding(at_);
    if (next_delimiter(at_) != at_) record_.flaw = Record::Flaw::TextAfterQuote;
  }

  bool take_delimiter() {
    if (dialect_.delimiter.empty()) {
      at_ = after_padding(at_);
      return at_ < end_;
    }
    if (at_ == end_) return false;
    at_ += dialect_.delimiter.size();
    return true;
  }

  std::string_view text_;
  const Dialect& dialect_;
  Record& record_;
  size_t at_ = 0;
  size_t end_ = 0;  ///< Of the current line's text.
  size_t line_feed_ = 0;
  bool unbalanced_ = false;
};

}  // namespace

std::string Dialect::separators() const {
  if (delimiter == kBlanks) return "blanks";
  if (delimiter == "\t") return "tabs";
  if (delimiter == ",") return "commas";
  return delimiter == ";" ? "semicolons" : quoted_text(delimiter);
}

bool Field::is_blank() const { return !quoted && without_padding(raw).empty(); }

bool Field::is_number() const {
  const std::string_view text = without_padding(raw);
  return !text.empty() &&
         (scan_numeric(text, Kind::Float).length == text.size() || parse_numeric(text, Kind::Unsigned));
}

std::string Field::text() const {
  if (!quoted) return std::string(raw);
  std::string text;
  for (size_t at = 0; at < raw.size(); at += raw[at] == '"' ? 2 : 1) text += raw[at];
  return text;
}

bool Record::is_blank() const { return flaw == Flaw::None && std::ranges::all_of(fields, &Field::is_blank); }

void split_record(std::string_view text, const Dialect& dialect, Record& record) {
  Splitter(text, dialect, record).split();
}

size_t whole_records_length(std::string_view text, const Dialect& dialect) {
  if (!dialect.quotes) return text.size();
  Record record;
  for (size_t start = 0;; start += record.length) {
    const size_t quote = text.find('"', start);
    if (quote == kNone) return text.size();
    start = text.rfind('\n', quote) + 1;
    const std::string_view rest = text.substr(start);
    split_record(rest, dialect, record);
    const bool comment = dialect.comment_marker(record.text) == Marker::Apart;
    if (record.flaw == Record::Flaw::OpenQuote && !comment) return start;
  }
}

void swap_line_ends(std::span<char> text) {
  for (char& byte : text) {
    if (byte == '\r' || byte == '\n') byte = byte == '\r' ? '\n' : '\r';
  }
}

Marker Dialect::comment_marker(std::string_view line) const {
  if (!saved || skips_comments == false) return Marker::None;
  while (const size_t space = line.starts_with(' ') ? 1 : wide_space_length(line)) line.remove_prefix(space);
  if (!line.starts_with('#') && !line.starts_with('%') && !line.starts_with("//")) return Marker::None;
  const std::string_view rest = line.substr(std::min(line.find_first_not_of(line.front()), line.size()));
  const bool apart = trim_front(rest).empty() || rest.starts_with(' ') || wide_space_length(rest) > 0 ||
                     rest.starts_with("--") || rest.starts_with("==");
  if (apart || skips_comments) return Marker::Apart;
  // A spreadsheet's #N/A, #REF! or #DIV/0! is a damaged value, and `#,` begins a header.
  const std::string_view word = line.substr(0, line.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?"));
  const bool error_value =
      word == "#N/A" || (word.size() > 4 && (word.ends_with('!') || word.ends_with('?')));
  return error_value || rest.starts_with(',') || rest.starts_with(';') ? Marker::None : Marker::Attached;
}

}  // namespace gyre::io
