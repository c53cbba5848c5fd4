#include "runtime/io/quick_rows.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "runtime/base/text.h"
#include "runtime/io/byte_stream.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;

/// Eight digits, the first in the lowest byte, as a number: neighbours are joined into pairs, fours and
/// eight.
uint64_t join_digits(uint64_t digits) {
  digits = ((digits * ((10U << 8U) + 1)) >> 8U) & 0x00FF'00FF'00FF'00FFU;
  digits = ((digits * ((100U << 16U) + 1)) >> 16U) & 0x0000'FFFF'0000'FFFFU;
  return (digits * ((uint64_t{10000} << 32U) + 1)) >> 32U;
}

/// Reads eight bytes at once, so that the number's length costs no branch. Returns that length.
inline unsigned read_up_to_eight(const char* at, Word& value) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, at, sizeof bytes);
  const uint64_t digits = bytes ^ (kEachByte * '0');
  const uint64_t others = ((digits + (kEachByte * (0x80 - 10))) | digits) & (kEachByte * 0x80);
  const auto length = static_cast<unsigned>(std::countr_zero(others)) / 8;
  value = length == 0 ? 0 : join_digits(digits << (64 - (8 * length)));
  return length;
}

/// The rest of a number that has eight digits or more. Null if it reaches 2^63.
const char* read_more_digits(const char* at, Word& value) {
  constexpr std::array<Word, 9> kPowers{1,       10,        100,        1'000,      10'000,
                                        100'000, 1'000'000, 10'000'000, 100'000'000};
  for (unsigned length = 8; length == 8; at += length) {
    Word part = 0;
    length = read_up_to_eight(at, part);
    if (__builtin_mul_overflow(value, kPowers[length], &value) || value >= kSignBit) return nullptr;
    value += part;
  }
  return value < kSignBit ? at : nullptr;
}

/// Null if there is no digit.
inline const char* read_digits(const char* at, Word& value) {
  const unsigned length = read_up_to_eight(at, value);
  if (length == 0) [[unlikely]]
    return nullptr;
  if (length == 8) [[unlikely]]
    return read_more_digits(at + length, value);
  return at + length;
}

}  // namespace

QuickRows::QuickRows(const Reading& reading, const Layout& layout)
    : layout_(layout), arity_(reading.arity()) {
  const Dialect& dialect = layout.dialect;
  if (arity_ == 0 || dialect.delimiter.size() > 1 || dialect.branches || !layout.passed_over.empty()) return;
  const bool blanks = dialect.delimiter.empty();
  delimiters_ = blanks ? std::array{' ', '\t'} : std::array{dialect.delimiter[0], dialect.delimiter[0]};
  if (is_ascii_letter(delimiters_[0]) || is_digit(delimiters_[0]) ||
      std::strchr("+-.()", delimiters_[0]) != nullptr)
    return;
  for (const char byte : {delimiters_[0], delimiters_[1], '\n', '\r', '\0'})
    ends_text_[static_cast<unsigned char>(byte)] = true;
  ends_text_['"'] = dialect.quotes;
  ends_text_['['] = ends_text_[']'] = dialect.brackets;
  for (size_t byte = 0; byte < ends_text_.size(); ++byte) {
    if (ends_text_[byte]) plain_.exclude(static_cast<char>(byte));
  }

  constexpr size_t kMostFields = 4096;
  const size_t last = std::ranges::max(layout.picks);
  if (last >= kMostFields || (last > 0 && dialect.delimiter == Dialect::kWholeLine)) return;
  std::vector<Step> steps(std::max(layout.width, last + 1));
  for (size_t column = 0; column < arity_; ++column) {
    constexpr std::array kActions{Action::Number, Action::Unsigned, Action::Float, Action::Symbol};
    Step& step = steps[layout.picks[column]];
    if (reading.kind(column) == Kind::Record || step.action != Action::Ignore) return;
    step = {kActions[static_cast<size_t>(reading.kind(column))], column,
            !dialect.saved && !reading.is_optional(column)};
  }
  integers_only_ = std::ranges::all_of(steps, [](Step step) { return step.action <= Action::Unsigned; });
  steps_ = std::move(steps);
}

const char* QuickRows::read(const char* at, const char* end, PendingRows& rows, size_t most) const {
  if (steps_.empty()) return at;
  return integers_only_ ? read_rows<true>(at, end, rows, most) : read_rows<false>(at, end, rows, most);
}

template <bool kIntegersOnly>
const char* QuickRows::read_rows(const char* at, const char* end, PendingRows& rows, size_t most) const {
  // Copies, because the compiler must assume that a store into a row changes the members.
  const auto [delimiter, other_delimiter] = delimiters_;
  const Step* const first = steps_.data();
  const Step* const last = &steps_.back();
  const size_t arity = arity_;
  size_t count = rows.count;
  for (Word* row = rows.words + (count * arity); at != end && count < most; row += arity, ++count) {
    if (!kIntegersOnly && !may_begin_row(at, end)) break;
    const size_t symbols = kIntegersOnly ? 0 : rows.symbols.size();
    const char* next = at;
    for (const Step* step = first;; ++step, ++next) {
      const bool integer = kIntegersOnly || step->action <= Action::Unsigned;
      const char* const after = integer ? read_digits(next, row[step->column]) : nullptr;
      next = after != nullptr ? after : read_other(*step, next, end, row, rows);
      if (next == nullptr || step == last) break;
      if (*next != delimiter && *next != other_delimiter) [[unlikely]] {
        next = nullptr;
        break;
      }
    }
    if (next != nullptr) next = *next == '\n' ? next + 1 : end_row(next, end);
    if (next == nullptr) [[unlikely]] {
      if (!kIntegersOnly) rows.symbols.resize(symbols);
      rows.symbol_places.resize(rows.symbols.size());
      break;
    }
    at = next;
  }
  rows.count = count;
  return at;
}

/// Any field but plain digits.
const char* QuickRows::read_other(Step step, const char* at, const char* end, Word* row,
                                  PendingRows& rows) const {
  if (step.action <= Action::Float) {
    while (*at == ' ' && layout_.dialect.delimiter != " ") ++at;
  }
  if (step.action <= Action::Unsigned) {
    const bool negative = *at == '-' && step.action == Action::Number;
    at = read_digits(negative ? at + 1 : at, row[step.column]);
    if (negative) row[step.column] = 0 - row[step.column];
    return at;
  }
  if (step.action == Action::Float) {
    double value = 0;
    const auto [after, fault] = std::from_chars(at, end, value);
    row[step.column] = from_float(value);
    return fault == std::errc{} ? after : nullptr;
  }
  const char* after = plain_.skip(at, end);
  unsigned bits = 0;
  for (; !ends_text_[static_cast<unsigned char>(*after)]; ++after) bits |= static_cast<unsigned char>(*after);
  std::string_view text(at, after);
  if (text.empty() && layout_.dialect.delimiter.empty()) return nullptr;
  if (step.action == Action::Ignore) return after;
  if ((layout_.doubts_spaces || layout_.padded || layout_.dialect.delimiter.empty()) && has_padding(text)) {
    if (layout_.doubts_spaces || layout_.dialect.delimiter.empty()) return nullptr;
    text = without_padding(text);
  }
  if (text.empty() && !step.may_be_empty) return nullptr;
  if (bits >= 0x80 && find_invalid_utf8(text) != std::string_view::npos) return nullptr;
  rows.add_symbol(text, row + step.column);
  return after;
}

/// Passes what may follow the last field besides a line feed.
const char* QuickRows::end_row(const char* at, const char* end) const {
  if (at[0] == '\r') return at[1] == '\n' ? at + 2 : nullptr;
  if (at[0] != delimiters_[0]) return nullptr;
  if (layout_.dialect.saved || layout_.dialect.quotes) return at[1] == '\n' ? at + 2 : nullptr;
  return static_cast<const char*>(std::memchr(at, '\n', static_cast<size_t>(end - at))) + 1;
}

/// False for what could be a blank line, a comment, or the header again.
bool QuickRows::may_begin_row(const char* at, const char* end) const {
  if (!layout_.dialect.saved) return *at != '\n' && *at != '\r';
  if (is_space(*at) || *at == delimiters_[0] || *at == '#' || *at == '%' || *at == '/' ||
      *at == kByteOrderMark.front())
    return false;
  if (!is_ascii(*at) && wide_space_length({at, end}) > 0) return false;
  return !layout_.only_texts || !layout_.header.may_start({at, end});
}

}  // namespace gyre::io
