#include "runtime/io/row_parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/byte_stream.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

constexpr size_t kNone = std::string_view::npos;

/// Such bytes mean that the file is not the text that it seems to be.
void check_control_characters(const Record& record) {
  if (record.text.find('\0') != kNone) throw BadData(invalid_utf8_cause(record.text));
  if (record.text.find('\r') == kNone) return;
  for (const Field& field : record.fields) {
    if (!field.quoted && field.raw.find('\r') != kNone) throw BadData(std::string(kMixedLineEnds));
  }
}

std::string empty_cell_cause(const Record& record) {
  const bool may_be_total = std::ranges::any_of(record.fields, labels_a_total, &Field::raw);
  return fmt::format(
      "the cell is empty, so its value is missing{}; {}", kOptionalAdvice,
      may_be_total ? "if the line is the sum of the rows, remove it" : "the empty symbol is written \"\"");
}

bool all_may_be_missing(const Reading& reading) {
  for (size_t column = 0; column < reading.arity(); ++column) {
    if (!reading.is_optional(column)) return false;
  }
  return reading.arity() > 0;
}

}  // namespace

uint64_t RowParser::parse(std::string_view block, std::vector<Word>& words) const {
  const size_t most = std::min(reading_.batch_rows(), block.size());
  if (words.size() < most * reading_.arity()) words.resize(most * reading_.arity());
  PendingRows rows{words.data()};
  for (size_t column = 0; column < reading_.arity(); ++column) {
    if (reading_.kind(column) != Kind::Symbol) continue;
    rows.symbols.reserve(rows.symbols.capacity() + most);
    rows.symbol_places.reserve(rows.symbols.capacity());
  }
  Record record;
  uint64_t lines = 0;
  const char* const end = block.data() + block.size();
  for (const char* at = block.data(); at != end;) {
    const size_t before = rows.count;
    at = quick_.read(at, end, rows, most);
    lines += rows.count - before;
    if (at != end && rows.count < most) {
      // Where files were joined, each has its own mark.
      if (layout_.dialect.saved && std::string_view(at, end).starts_with(kByteOrderMark))
        at += kByteOrderMark.size();
      split({at, end}, record);
      try {
        if (is_row(record)) convert(record, rows);
      } catch (const BadData& fault) {
        throw BadData(fault.what(), lines + 1);
      }
      at += record.length;
      lines += record.lines;
    }
    if (rows.count == most || at == end) deliver(rows);
  }
  return lines;
}

void RowParser::split(std::string_view text, Record& record) const {
  split_record(text, layout_.dialect, record);
  if (!layout_.loose_tabs || record.fields.size() > 1 || record.fields[0].quoted) return;
  Record spaced;
  split_record(text, {.delimiter = std::string(Dialect::kBlanks), .saved = true}, spaced);
  if (spaced.fields.size() == layout_.width && std::ranges::all_of(spaced.fields, &Field::is_number))
    record = std::move(spaced);
}

bool RowParser::is_row(const Record& record) const {
  if (layout_.dialect.saved) {
    check_control_characters(record);
    if (record.is_blank())
      return all_may_be_missing(reading_) &&
             (record.fields.size() > 1 ? layout_.has_row_width(record) : layout_.width == 1);
    if (is_comment(record)) return false;
    if (reading_.source.skips_header_again == true && layout_.header.is(record)) return false;
  } else if (record.text.empty() && reading_.arity() > 0) {
    if (reading_.arity() > 1 || (reading_.kind(0) != Kind::Symbol && !reading_.is_optional(0))) return false;
  }
  check_shape(record);
  return true;
}

bool RowParser::is_comment(const Record& record) const {
  const Marker marker = layout_.dialect.comment_marker(record.text);
  if (marker == Marker::None || record.lines > 1) return false;
  if (layout_.dialect.skips_comments) return true;
  // `#tag,ann` is a row, even if a damaged one.
  if (marker == Marker::Attached && !layout_.numeric_start && !layout_.dialect.delimiter.empty())
    return record.fields.size() == 1 && layout_.least_width > 1;
  if (layout_.could_be_row(reading_, record)) throw BadData(comment_or_row(record.text));
  return true;
}

void RowParser::check_shape(const Record& record) const {
  const size_t count = record.fields.size();
  if (record.flaw == Record::Flaw::TooWide)
    throw BadData(fmt::format("the row has more than {} columns, which is the limit", count));
  if (record.flaw != Record::Flaw::None) {
    throw BadData(fmt::format("column {}: {}{}", count,
                              record.flaw == Record::Flaw::OpenQuote
                                  ? "its quote is never closed"
                                  : "text follows the closing quote; a quote inside quotes is written twice",
                              layout_.dialect.saved && layout_.dialect.delimiter == "\t"
                                  ? "; `--format facts` takes quotes for ordinary characters"
                                  : ""));
  }
  if (!layout_.has_row_width(record)) {
    if (find_invalid_utf8(record.text) != kNone) throw BadData(invalid_utf8_cause(record.text));
    const size_t expected = count < layout_.least_width ? layout_.least_width : layout_.width;
    throw BadData(fmt::format("column {} is {}: expected {} value{} separated by {}, and found {} in {}",
                              std::min(count, expected) + 1, count < expected ? "missing" : "one too many",
                              expected, expected == 1 ? "" : "s", layout_.dialect.separators(), count,
                              quoted_excerpt(record.text)));
  }
  if (layout_.header.is(record)) {
    throw BadData(
        "the header is repeated here; `--repeated-header skip` passes over such lines, and "
        "`--repeated-header keep` takes them as rows");
  }
  for (const size_t field : layout_.passed_over) {
    if (!record.fields[field].is_blank()) {
      throw BadData(fmt::format(
          "column {} was passed over as empty, and has a value here; pick the columns with `--columns`",
          field + 1));
    }
  }
}

void RowParser::convert(const Record& record, PendingRows& rows) const {
  Word* const row = rows.words + (rows.count++ * reading_.arity());
  for (size_t column = 0; column < reading_.arity(); ++column) {
    const Field& field = record.fields[layout_.picks[column]];
    const bool is_symbol = reading_.kind(column) == Kind::Symbol;
    const bool drops_padding =
        is_numeric(reading_.kind(column)) ? layout_.dialect.saved : layout_.padded && !field.quoted;
    const std::string_view text = drops_padding ? without_padding(field.raw) : field.raw;
    const bool escaped = field.quoted && (layout_.dialect.swapped || text.find('"') != kNone);
    const TypeId type = present_type(reading_.schema.columns[column].type, reading_.context.types);
    const bool is_missing = is_symbol ? text.empty() && !field.quoted : means_no_number(text);
    if (is_missing && reading_.is_optional(column)) {
      rows.missing_places.push_back(row + column);
      continue;
    }
    if (is_missing && is_symbol && layout_.dialect.saved)
      throw BadData(reading_.about_column(layout_.picks[column], column, empty_cell_cause(record)));
    if (layout_.doubts_spaces && is_symbol && !field.quoted && has_padding(text)) stray_spaces_.add(text);
    if (is_symbol && !escaped && find_invalid_utf8(text) == kNone) {
      rows.add_symbol(text, row + column);
      continue;
    }
    try {
      std::string unescaped = escaped ? Field{text, true}.text() : "";
      if (layout_.dialect.swapped) swap_line_ends(unescaped);
      row[column] = reading_.parse(escaped ? unescaped : text, type);
    } catch (const Error& fault) {
      throw BadData(
          reading_.about_column(layout_.picks[column], column, fault.what() + advice(record, column)));
    }
  }
}

std::string RowParser::advice(const Record& record, size_t column) const {
  const std::string_view text = trim(record.fields[layout_.picks[column]].raw);
  const Kind kind = reading_.kind(column);
  if (!is_numeric(kind) || means_no_number(text) || find_invalid_utf8(text) != kNone) return "";
  if (!layout_.dialect.saved) {
    if (text.find_first_of(" \t,;") == kNone) return "";
    return fmt::format("; `.input` expects values separated by {}, while `-i` also reads other forms",
                       layout_.dialect.separators());
  }
  const auto numbers = static_cast<size_t>(std::ranges::count_if(record.fields, &Field::is_number));
  const bool misplaced = numbers >= reading_.numeric_columns() && !Field{text}.is_number();
  if (!layout_.dialect.delimiter.empty() && Field{text.substr(0, text.find(' '))}.is_number() &&
      text.find(' ') != kNone)
    return "; if spaces separate the values, use `--format blanks`";
  std::string advice = misplaced ? "; `--columns` picks other columns" : "";
  const bool fraction = scan_numeric(text, kind).length < text.size() && parse_numeric(text, Kind::Float);
  if (kind != Kind::Float && !fraction) advice += kNamesAdvice;
  return advice;
}

void RowParser::box_optional_columns(PendingRows& rows) const {
  std::vector<size_t> optional;
  for (size_t column = 0; column < reading_.arity(); ++column) {
    if (reading_.is_optional(column)) optional.push_back(column);
  }
  auto missing = rows.missing_places.begin();
  for (size_t row = 0; !optional.empty() && row < rows.count; ++row) {
    for (const size_t column : optional) {
      Word& value = rows.words[(row * reading_.arity()) + column];
      const bool is_missing = missing != rows.missing_places.end() && *missing == &value;
      value = is_missing ? kNil : boxed(value, reading_.context.pool);
      if (is_missing) ++missing;
    }
  }
  rows.missing_places.clear();
}

void RowParser::deliver(PendingRows& rows) const {
  std::vector<Word> handles(rows.symbols.size());
  reading_.context.pool.intern_symbols(rows.symbols, handles);
  for (size_t index = 0; index < handles.size(); ++index) *rows.symbol_places[index] = handles[index];
  box_optional_columns(rows);
  if (rows.count > 0) reading_.consume({rows.words, rows.count * reading_.arity()}, rows.count);
  rows.count = 0;
  rows.symbols.clear();
  rows.symbol_places.clear();
}

}  // namespace gyre::io
