// Writes rows as delimited text.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "runtime/base/lists.h"
#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"
#include "runtime/io/byte_stream.h"
#include "runtime/io/doubts.h"
#include "runtime/io/padding.h"
#include "runtime/io/plain_bytes.h"
#include "runtime/io/writing.h"

namespace gyre::io {
namespace {

constexpr std::string_view kRule = "===============\n";

/// Puts the end of the text, from `start` on, in quotes.
void quote_from(std::string& out, size_t start) {
  const std::string text = out.substr(start);
  out.resize(start);
  out += '"';
  for (const char byte : text) {
    if (byte == '"') out += '"';
    out += byte;
  }
  out += '"';
}

class DelimitedFormat : public TextFormat {
 public:
  explicit DelimitedFormat(const Writing& writing)
      : writing_(writing),
        destination_(writing.destination),
        dialect_(facts_dialect(destination_.delimiter, destination_.rfc4180, writing.schema,
                               writing.context.types)),
        saved_(destination_.format == Destination::Format::Csv),
        printed_(destination_.format == Destination::Format::Printed) {
    for (size_t column = 0; column < writing.arity(); ++column) {
      kinds_.push_back(writing.is_optional(column) ? Kind::Record : writing.kind(column));
      only_texts_ = only_texts_ && !is_numeric(writing.kind(column));
    }
    only_numbers_ = !kinds_.empty() && std::ranges::all_of(kinds_, is_numeric) &&
                    dialect_.delimiter.size() == 1 && dialect_.delimiter.find_first_of("\t ,;|") == 0;
    mark_special_bytes();
    if (destination_.header && !(saved_ && kinds_.empty()))
      opening = joined(writing.schema.columns, &Attribute::name, dialect_.delimiter) + '\n';
    if (!printed_) return;
    opening = fmt::format("---------------\n{}\n{}{}", writing.name(), opening, kRule);
    closing = kRule;
  }

  void append_rows(std::string& out, const Word* words, size_t count, const ValuePool& pool) const override {
    if (only_numbers_) return append_numbers(out, words, count);
    constexpr size_t kRowsAtOnce = 32;
    constexpr size_t kMostRemembered = 4096;
    const size_t arity = kinds_.size();
    std::vector<Span> spans(arity);
    std::vector<Written> written(std::bit_ceil(std::min(count * arity, kMostRemembered)));
    for (size_t row = 0; row < count; ++row) {
      if (row % kRowsAtOnce == 0) prefetch(words + (row * arity), std::min(kRowsAtOnce, count - row), pool);
      append_row(out, words + (row * arity), pool, spans, written);
    }
  }

 private:
  struct Span {
    size_t start = 0;
    size_t size = 0;
  };

  /// A field of this batch. Sorted rows repeat their values, and a copy needs no lookup and no checks.
  struct Written {
    uint64_t key = UINT64_MAX;
    Span span;  ///< With the delimiter or line feed that follows.
    bool doubtful = false;
  };

  /// Visits the rows' symbols in a short loop, so that the cache misses overlap.
  void prefetch(const Word* words, size_t count, const ValuePool& pool) const {
    const size_t arity = kinds_.size();
    for (size_t column = 0; column < arity; ++column) {
      if (kinds_[column] != Kind::Symbol) continue;
      for (size_t at = column; at < count * arity; at += arity) {
        if (at >= arity && words[at] == words[at - arity]) continue;
        const std::string_view text = pool.symbol(words[at]);
        __builtin_prefetch(text.data() + (text.size() / 2));
        __builtin_prefetch(text.data() + text.size());
      }
    }
  }

  /// Those that may make a reader split the row differently.
  void mark_special_bytes() {
    std::string bytes{dialect_.delimiter.front(), '\n', '\r', '\0'};
    if (dialect_.brackets) bytes += "[]$";
    if (saved_ && (dialect_.delimiter != "\t" || kinds_.size() == 1)) bytes += "\t,;|\"";
    for (const char byte : bytes) {
      special_[static_cast<unsigned char>(byte)] = true;
      plain_.exclude(byte);
    }
  }

  void append_numbers(std::string& out, const Word* words, size_t count) const {
    std::array<char, 4096> buffer{};
    char* end = buffer.data();
    for (size_t row = 0; row < count; ++row) {
      for (const Kind kind : kinds_) {
        if (end >= &buffer[buffer.size() - kLongestNumeric])
          out.append(buffer.data(), std::exchange(end, buffer.data()));
        end = write_numeric(end, *words++, kind);
        *end++ = dialect_.delimiter.front();
      }
      end[-1] = '\n';
    }
    out.append(buffer.data(), end);
  }

  void append_row(std::string& out, const Word* row, const ValuePool& pool, std::vector<Span>& spans,
                  std::vector<Written>& written) const {
    if (kinds_.empty()) out += "()\n";
    bool doubtful = false;
    for (size_t column = 0; column < kinds_.size(); ++column) {
      const size_t start = out.size();
      const std::string_view after = column + 1 < kinds_.size() ? std::string_view(dialect_.delimiter) : "\n";
      const bool follows_first_quote = saved_ && column > 0 && out[spans[0].start] == '"';
      if (is_numeric(kinds_[column])) {
        doubtful |= append_field(out, row[column], column, follows_first_quote, pool);
        out += after;
      } else {
        // A handle has 32 bits.
        const uint64_t key = row[column] | (column << 33U) | (follows_first_quote ? uint64_t{1} << 32U : 0);
        Written& field = written[((key * 0x9E37'79B9'7F4A'7C15U) >> 40U) & (written.size() - 1)];
        if (field.key == key) {
          out.append(out.data() + field.span.start, field.span.size);
        } else {
          field.doubtful = append_field(out, row[column], column, follows_first_quote, pool);
          out += after;
          field.key = key;
          field.span = {start, out.size() - start};
        }
        doubtful |= field.doubtful;
      }
      spans[column] = {start, out.size() - after.size() - start};
    }
    if (doubtful) check_reads_back(out, spans);
  }

  /// Returns whether the field may not read back.
  bool append_field(std::string& out, Word value, size_t column, bool follows_first_quote,
                    const ValuePool& pool) const {
    if (value == kNil && writing_.is_optional(column)) return false;
    const size_t start = out.size();
    append_value(out, value, writing_.schema.columns[column].type, writing_.context.types, pool,
                 dialect_.quotes ? InnerQuotes::Always : InnerQuotes::WhereNeeded);
    const std::string_view text = std::string_view(out).substr(start);
    const bool plain = plain_.has_all(text);
    if (!plain && !printed_) writing_.require_utf8(text, column);
    const bool special =
        (!plain && std::ranges::any_of(text, [&](unsigned char byte) { return special_[byte]; })) ||
        (column == 0 && has_signature(text));
    if (saved_ && special && text.find('\0') != std::string_view::npos)
      writing_.refuse(text, column, "it has a zero byte; write a .jsonl or .sqlite file");
    if (is_numeric(writing_.kind(column)) ||
        !(saved_ ? special || misleads(text, column) || is_doubtful_name(text, follows_first_quote)
                 : dialect_.quotes))
      return special && !printed_;
    quote_from(out, start);
    return false;
  }

  /// Whether `-i` could take the bare text for padding, a comment or a total.
  [[nodiscard]] static bool misleads(std::string_view text, size_t column) {
    if (text.empty() || has_padding(text) || text.front() == '"' || underlines(text)) return true;
    return column == 0 && (text.front() == '#' || text.front() == '%' || text.starts_with("//") ||
                           text.starts_with("sep=") || labels_a_total(text));
  }

  /// Bare, such a text would cast doubt on the header. A row with all names in quotes would pass for another.
  [[nodiscard]] bool is_doubtful_name(std::string_view text, bool follows_first_quote) const {
    return destination_.header && only_texts_ && !follows_first_quote &&
           std::ranges::any_of(writing_.schema.columns,
                               [&](const Attribute& other) { return same_name(other.name, text); });
  }

  void check_reads_back(std::string_view out, const std::vector<Span>& spans) const {
    Record record;
    split_record(out.substr(spans.front().start), dialect_, record);
    for (size_t column = 0; column < spans.size(); ++column) {
      const std::string_view text = out.substr(spans[column].start, spans[column].size);
      const bool same = column < record.fields.size() &&
                        (record.fields[column].quoted || record.fields[column].raw == text);
      if (same && (column > 0 || !has_signature(text))) continue;
      writing_.refuse(
          text, column,
          fmt::format("unquoted among {}, it would not read back as one value; add `rfc4180=true` "
                      "to the `.output`, or use `--output`",
                      dialect_.separators()));
    }
  }

  const Writing& writing_;
  const Destination& destination_;
  Dialect dialect_;
  bool saved_;
  bool printed_;
  std::vector<Kind> kinds_;  ///< As the rows hold them.
  bool only_texts_ = true;
  bool only_numbers_ = false;  ///< And the delimiter cannot be part of one.
  std::array<bool, 256> special_{};
  PlainBytes plain_;  ///< None of them is special.
};

}  // namespace

std::unique_ptr<TextFormat> delimited_format(const Writing& writing) {
  return std::make_unique<DelimitedFormat>(writing);
}

}  // namespace gyre::io
