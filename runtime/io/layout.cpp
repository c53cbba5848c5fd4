#include "runtime/io/layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/text.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/doubts.h"
#include "runtime/io/header.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

using Rows = std::span<const SampledRow>;

template <class Test>
bool in_every_row(Rows rows, size_t field, Test test) {
  return std::ranges::all_of(rows, [&](const SampledRow& row) {
    return field >= row.fields.size() || std::invoke(test, row.fields[field]);
  });
}

TableColumns table_of(const Reading& reading, const Sample& sample, const Heading& heading, Rows rows) {
  // In a file that is too narrow, the parser names the first line that lacks a value.
  const bool too_narrow =
      heading.names.empty() && reading.source.columns.empty() && sample.width < reading.arity();
  TableColumns table{too_narrow ? reading.arity() : sample.width, heading.names};
  for (size_t field = 0; field < table.width; ++field)
    table.empty.push_back(!rows.empty() && in_every_row(rows, field, &Field::is_blank));
  return table;
}

/// Whether the writer lined up or spaced out its symbols, as in `a, b`: it shows in every row.
bool find_padding(const Reading& reading, const Picks& picks, Rows rows) {
  const auto has_spaces = [&](const SampledRow& row) {
    for (size_t column = 0; column < picks.size(); ++column) {
      if (reading.kind(column) != Kind::Symbol || picks[column] >= row.fields.size()) continue;
      const Field& field = row.fields[picks[column]];
      if (!field.quoted && has_padding(field.raw)) return true;
    }
    return false;
  };
  if (rows.empty() || !std::ranges::all_of(rows, has_spaces)) return false;
  reading.notify("the rows have spaces around their symbols, which are dropped; `--spaces keep` keeps them");
  return true;
}

/// In `New York Boston`, nothing says where one symbol ends.
void check_words_left_over(const Reading& reading, const Layout& layout, const TableColumns& table,
                           Rows rows) {
  if (!layout.dialect.delimiter.empty() || !table.names.empty() || !reading.source.columns.empty() ||
      rows.empty())
    return;
  if (reading.arity() == 0 || reading.kind(reading.arity() - 1) != Kind::Symbol ||
      table.width == reading.arity())
    return;
  if (in_every_row(rows, reading.arity(), &Field::is_number)) return;
  throw BadData(
      fmt::format("the file is ambiguous: its rows have {} words, and `{}` has {} columns; put symbols that "
                  "contain spaces in double quotes, or pick words with `--columns`",
                  table.width, reading.schema.name, reading.arity()),
      rows.front().line);
}

bool is_underline(const SampledRow& row) {
  return std::ranges::all_of(row.fields, [](const Field& field) {
    return field.is_blank() || (!field.quoted && underlines(field.raw));
  });
}

bool starts_with_number(const Reading& reading, const Picks& picks, Rows rows) {
  const auto first = std::ranges::find(picks, 0);
  if (first != picks.end()) return is_numeric(reading.kind(static_cast<size_t>(first - picks.begin())));
  return in_every_row(rows, 0, [](const Field& field) { return field.is_number() || field.is_blank(); });
}

/// Among symbols, most such comments name the columns, as in the files of SNAP.
void check_top_comments(const Reading& reading, const Sample& sample, const Layout& layout) {
  const auto comment = std::ranges::find_if(
      sample.comments, [&](const Record& line) { return layout.could_be_row(reading, line); });
  if (comment == sample.comments.end() || reading.source.skips_comments) return;
  if (reading.numeric_columns() > 0) throw BadData(comment_or_row(comment->text), comment->line);
  reading.notify(fmt::format("took line {}, {}, for a comment; `--comments keep` reads such lines as rows",
                             comment->line, quoted_excerpt(comment->text)));
}

}  // namespace

bool Layout::has_row_width(const Record& record) const {
  const std::span<const Field> fields = record.fields;
  return fields.size() >= least_width &&
         (!dialect.saved ||
          std::ranges::all_of(fields.subspan(std::min(width, fields.size())), &Field::is_blank));
}

bool Layout::could_be_row(const Reading& reading, const Record& record) const {
  if (!has_row_width(record)) return false;
  for (size_t column = 0; column < reading.arity(); ++column) {
    const Field& field = record.fields[picks[column]];
    if (reading.is_optional(column) && means_no_number(field.raw)) continue;
    if (is_numeric(reading.kind(column)) && !field.is_number()) return false;
  }
  return reading.arity() > 0;
}

std::string comment_or_row(std::string_view line) {
  return fmt::format(
      "{} is ambiguous: it could be a comment or a row; say which with `--comments skip` or `--comments "
      "keep`",
      quoted_excerpt(line));
}

Dialect facts_dialect(const std::string& delimiter, bool rfc4180, const Schema& schema,
                      const TypeTable& types) {
  const auto any_column = [&](auto test) {
    return std::ranges::any_of(schema.columns,
                               [&](const Attribute& column) { return test(types[column.type]); });
  };
  const bool records =
      any_column([](const Type& type) { return type.kind == Kind::Record && !is_optional(type); });
  const bool nests = !rfc4180 && (delimiter.find(',') != std::string::npos || (records && delimiter == " "));
  return {.delimiter = delimiter,
          .quotes = rfc4180,
          .brackets = nests,
          .branches = nests && any_column([](const Type& type) { return type.algebraic; })};
}

std::optional<Layout> saved_layout(const Reading& reading, std::string_view start,
                                   std::optional<std::string_view> separator, bool more) {
  constexpr size_t kEnoughRows = 25;
  constexpr size_t kEnoughText = size_t{4} << 20U;
  const Sample sample = take_sample(reading, start, separator);
  const bool too_wide = !sample.rows.empty() && sample.rows.back().flaw == Record::Flaw::TooWide;
  if (more && !too_wide && sample.rows.size() < (start.size() < kEnoughText ? kEnoughRows : 2))
    return std::nullopt;
  Heading heading = sample.rows.empty() ? Heading{} : find_heading(reading, sample);
  const size_t below_header = heading.rows;
  if (below_header > 0 && below_header < sample.rows.size() && is_underline(sample.rows[below_header])) {
    reading.notify(fmt::format("took line {} for the header's underline", sample.rows[below_header].line));
    ++heading.rows;
  }
  const Rows rows = Rows(sample.rows).subspan(heading.rows);
  Layout layout{sample.dialect};
  if (sample.rows.empty()) {
    if (!start.empty()) reading.notify("the file has only comments and blank lines");
    for (size_t column = 0; column < reading.arity(); ++column) layout.picks.push_back(column);
    layout.start = sample.leading_blanks.value_or(start.size());
    // Tabs alone may be rows of missing values, though they would pass for blanks.
    if (!separator && start.find('\t', layout.start) != std::string_view::npos)
      layout.dialect.delimiter = "\t";
    layout.least_width = layout.width = reading.arity();
    check_top_comments(reading, sample, layout);
    return layout;
  }
  const SampledRow& first = sample.rows[std::max<size_t>(heading.rows, 1) - 1];
  // Where all columns are optional, a blank line may be a row.
  layout.start =
      heading.rows > 0 ? first.offset + first.length : sample.leading_blanks.value_or(first.offset);
  const TableColumns table = table_of(reading, sample, heading, rows);
  layout.picks = pick_columns(reading, table);
  if (table.names.empty()) check_direction(reading, sample.commented_names(), layout.picks);
  check_words_left_over(reading, layout, table, rows);
  notify_of_picks(reading, table, layout.picks);

  const size_t needed = layout.picks.empty() ? 0 : std::ranges::max(layout.picks) + 1;
  layout.least_width = layout.width = table.width;
  while (layout.least_width > needed && table.is_empty(layout.least_width - 1)) --layout.least_width;
  // A value after a row's closing separator would shift or cut a symbol unnoticed.
  if (table.names.empty()) layout.width = std::max<size_t>(layout.least_width, 1);
  for (size_t field = 0; field < needed && table.names.empty() && reading.source.columns.empty(); ++field) {
    if (std::ranges::count(layout.picks, field) == 0) layout.passed_over.push_back(field);
  }
  layout.numeric_start = starts_with_number(reading, layout.picks, rows);
  layout.loose_tabs =
      layout.dialect.delimiter == "\t" && (reading.numeric_columns() == table.width ||
                                           (!rows.empty() && rows.front().numeric_fields() == table.width));
  layout.padded = reading.source.trim ? *reading.source.trim : find_padding(reading, layout.picks, rows);
  layout.doubts_spaces = !reading.source.trim && !layout.padded;
  if (below_header == 0 && table.names.empty()) check_top_comments(reading, sample, layout);
  if (below_header > 0) {
    const SampledRow& header = sample.rows[below_header - 1];
    layout.only_texts = reading.numeric_columns() == 0;
    // Among numbers, a header of numbers is like any row.
    if ((layout.only_texts || header.numeric_fields() == 0) && reading.source.skips_header_again != false)
      layout.header = RepeatedHeader(header);
  }
  return layout;
}

}  // namespace gyre::io
