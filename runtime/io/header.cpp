#include "runtime/io/header.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/columns.h"
#include "runtime/io/options.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

constexpr size_t kLongestTitle = 20;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return same_name(text, word); });
}

/// Whether the text could name a column, and is not a mistyped or missing value.
bool is_name(std::string_view text) {
  text = without_padding(text);
  const auto digits = std::ranges::count_if(text, is_digit);
  const auto letters =
      std::ranges::count_if(text, [](char byte) { return is_ascii_letter(byte) || !is_ascii(byte); });
  return letters > 0 && digits <= letters && !is_digit(text.front()) && !text.starts_with('#') &&
         !text.starts_with('$') && !text.starts_with('[') && !parse_numeric(text, Kind::Float) &&
         !is_one_of(text, {"na", "n/a", "n.a.", "<na>", "null", "\\n", "none", "nil", "true", "false",
                           "unknown", "missing", "undefined"});
}

bool is_all_names(const std::vector<std::string>& texts) {
  return !texts.empty() && std::ranges::all_of(texts, is_name);
}

class HeadingFinder {
 public:
  HeadingFinder(const Reading& reading, const Sample& sample)
      : reading_(reading), sample_(sample), rows_(sample.rows), stated_(reading.source.header) {
    for (size_t column = 0; column < reading.arity(); ++column)
      typed_ = typed_ || reading.kind(column) != Kind::Symbol;
    if (!stated_ &&
        std::ranges::any_of(reading.source.columns, [](const auto& name) { return !position_of(name); }))
      stated_ = true;
  }

  [[nodiscard]] Heading find() const {
    if (stated_ == false || reading_.arity() == 0) return {};
    const size_t top = top_of_table();
    if (top == rows_.size()) return {};
    const SampledRow& row = rows_[top];
    if (top > 0 && lacks_index_name(top)) return with_names(top - 1, true);
    // Above a table of numbers, words are no row: `From node  To node`.
    const bool words_above =
        top > 0 &&
        (stated_ || (reading_.numeric_columns() == reading_.arity() && is_name(rows_[0].fields[0].raw)));
    if (words_above && row.numeric_fields() >= (typed_ ? 1 : row.used()) &&
        !(typed_ && names_typed_columns(row))) {
      reading_.notify(fmt::format("took what stands above line {} for a heading", row.line));
      return {top, {}};
    }
    // The header that the user speaks of may be a comment.
    if (top == 0 && stated_ && row.numeric_fields() > 0 && is_all_names(sample_.commented_names()))
      return {0, sample_.commented_names()};
    if (top > 0 && stated_ && !typed_ && !is_declared(row)) check_title(rows_[top - 1]);
    return is_header(top) ? with_names(top, false) : Heading{};
  }

 private:
  /// The first row that has the table's width, and is not one padded cell or a title above a header.
  [[nodiscard]] size_t top_of_table() const {
    for (size_t index = 0; index < std::min(rows_.size(), kLongestTitle); ++index) {
      const SampledRow& row = rows_[index];
      if (row.flaw == Record::Flaw::TooWide) return rows_.size();
      if (row.flaw != Record::Flaw::None && row.lines > 1) break;
      const auto values =
          static_cast<size_t>(std::ranges::count_if(row.fields, std::not_fn(&Field::is_blank)));
      const bool lone_cell = values == 1 && sample_.width > 1 && !heads_index(index);
      // The rows may end with a separator that the header lacks.
      const bool fits =
          sample_.has_width(row) || (row.used() == rows_.back().used() && row.used() >= reading_.arity());
      if (fits && !lone_cell && !is_above_header(index)) return index;
      // A row of numbers is no title, however damaged.
      if (row.numeric_fields() == values) break;
    }
    return stated_ ? 0 : rows_.size();
  }

  /// If a header of the wrong width were taken for a title, the first row would be lost.
  void check_title(const SampledRow& line) const {
    const std::string& delimiter = sample_.dialect.delimiter;
    if (line.above_blank_line || line.used() < 2 || line.text.find(delimiter + ' ') != std::string_view::npos)
      return;
    throw BadData(
        fmt::format("{} is ambiguous: it could be a title or the header; begin a title with `# `, and "
                    "give a header one name for each column",
                    quoted_excerpt(line.text)),
        line.line);
  }

  /// A title may have the table's width by chance.
  [[nodiscard]] bool is_above_header(size_t index) const {
    if (index + 1 == rows_.size() || rows_[index].numeric_fields() > 0) return false;
    const SampledRow& next = rows_[index + 1];
    const bool apart = rows_[index].above_blank_line && !next.above_blank_line;
    return typed_ ? is_declared(next) || (apart && names_typed_columns(next)) : apart && is_declared(next);
  }

  [[nodiscard]] bool is_declared(const SampledRow& row) const {
    return find_declared_names(reading_, row.texts()) || is_neo4j_header(row.texts());
  }

  /// Whether the first column counts the rows from `first` on.
  [[nodiscard]] bool is_counted(size_t first) const {
    if (first >= rows_.size()) return false;
    const Word start = parse_numeric(rows_[first].fields[0].raw, Kind::Unsigned).value_or(2);
    for (size_t index = first; index < rows_.size(); ++index) {
      if (parse_numeric(rows_[index].fields[0].raw, Kind::Unsigned) != start + index - first) return false;
    }
    return start <= 1;
  }

  /// pandas leaves its index without a name, and numbers the columns that have none.
  [[nodiscard]] bool heads_index(size_t index) const {
    const SampledRow& row = rows_[index];
    return row.fields[0].is_blank() && (typed_ || sample_.width > reading_.arity()) &&
           (row.numeric_fields() == 0 || row.fields[1].raw == "0") && is_counted(index + 1);
  }

  /// R writes a name for each row, and no cell above those.
  [[nodiscard]] bool lacks_index_name(size_t top) const {
    const SampledRow& above = rows_[top - 1];
    const size_t names = above.fields.size();
    return names + 1 == sample_.width && names >= reading_.arity() && !above.above_blank_line &&
           is_all_names(above.texts()) &&
           ((above.fields[0].quoted && rows_[top].fields[0].quoted) || (names > 1 && is_counted(top)));
  }

  /// Whether the row has a name wherever a value would have to be a number or a record.
  [[nodiscard]] bool names_typed_columns(const SampledRow& row) const {
    if (sample_.width < reading_.arity()) return false;
    TableColumns table{sample_.width, row.texts()};
    table.names.resize(sample_.width);
    // With no column to spare, the row's texts cannot move the picks: they may be values.
    const bool spare = sample_.width > reading_.arity();
    const Picks picks = pick_columns(reading_, spare ? table : TableColumns{table.width});
    for (size_t column = 0; column < picks.size(); ++column) {
      if (reading_.kind(column) != Kind::Symbol && !is_name(table.names[picks[column]])) return false;
    }
    return true;
  }

  /// Whether one of the row's texts is also a value in a different row below. Below the declared names, a
  /// row that begins with a quote does not count: that is how Gyre marks one that has such a name.
  [[nodiscard]] bool recurs(size_t index) const {
    const SampledRow& row = rows_[index];
    std::set<std::pair<std::string_view, bool>> texts;
    for (const Field& field : row.fields) {
      if (!field.is_blank()) texts.emplace(field.raw, field.quoted);
    }
    const auto is_known = [&](const Field& field) { return texts.contains({field.raw, field.quoted}); };
    const bool may_be_ours = !row.fields[0].quoted && is_declared(row);
    return std::ranges::any_of(std::span(rows_).subspan(index + 1), [&](const SampledRow& other) {
      if (may_be_ours && other.fields[0].quoted) return false;
      return other.text != row.text && std::ranges::any_of(other.fields, is_known);
    });
  }

  [[nodiscard]] bool is_header(size_t top) const {
    const SampledRow& row = rows_[top];
    if (stated_ || heads_index(top) || (is_declared(row) && (typed_ || !recurs(top)))) return true;
    if (typed_) {
      // With no number below it either, the file is one of names, and its first row is as wrong as the rest.
      const bool no_numbers =
          reading_.numeric_columns() > 0 && std::ranges::none_of(rows_, &SampledRow::numeric_fields);
      if (top + 1 == rows_.size() || no_numbers || !names_typed_columns(row)) return false;
      if (!recurs(top)) return true;
    } else if (top == 0 && !is_declared(row) && starts_with_values()) {
      return false;
    }
    if (find_invalid_utf8(row.text) != std::string_view::npos ||
        row.text.find('\0') != std::string_view::npos)
      throw BadData(invalid_utf8_cause(row.text), row.line);
    throw BadData(fmt::format("{0} is ambiguous: it could be a header or a row of `{1}`; say which with "
                              "`--header={1}` or `--no-header={1}`",
                              quoted_excerpt(row.text), reading_.schema.name),
                  row.line);
  }

  /// Whether the first row shows itself to be no header. A CSV has one so often that only a number shows it.
  [[nodiscard]] bool starts_with_values() const {
    const SampledRow& row = rows_[0];
    const auto is_usual_name = [](const Field& field) {
      return names_edge_end(field.raw) ||
             is_one_of(field.raw, {"name", "id", "node", "vertex", "node1", "id1"});
    };
    // pandas numbers the columns that have no names.
    const bool numbered = row.fields[0].raw == "0" &&
                          row.fields.back().raw == std::to_string(row.fields.size() - 1) &&
                          rows_.size() > 1 && rows_[1].numeric_fields() < row.fields.size();
    if (numbered || std::ranges::any_of(row.fields, is_usual_name)) return false;
    const bool csv = sample_.dialect.delimiter.find_first_of(",;|") != std::string::npos ||
                     file_type(reading_.source.path).extension == ".csv";
    const auto is_value = [](const Field& field) {
      return (!field.is_blank() && !is_name(field.raw)) || field.raw.find("://") != std::string_view::npos;
    };
    return row.numeric_fields() > 0 || (!csv && (std::ranges::any_of(row.fields, is_value) || recurs(0)));
  }

  [[nodiscard]] Heading with_names(size_t header, bool index_first) const {
    std::vector<std::string> names = rows_[header].texts();
    if (header > 0)
      reading_.notify(
          fmt::format("took what stands above the header on line {} for a title", rows_[header].line));
    if (index_first) names.insert(names.begin(), "");
    names.resize(sample_.width);
    return {header + 1, std::move(names)};
  }

  const Reading& reading_;
  const Sample& sample_;
  const std::vector<SampledRow>& rows_;
  std::optional<bool> stated_;  ///< Whether the user says that there is a header.
  bool typed_ = false;          ///< Some column is not a symbol, so not every text is a row.
};

}  // namespace

Heading find_heading(const Reading& reading, const Sample& sample) {
  return HeadingFinder(reading, sample).find();
}

}  // namespace gyre::io
