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
  const auto digits = std::ranges::count_if(text, [](char byte) { return byte >= '0' && byte <= '9'; });
  const auto letters =
      std::ranges::count_if(text, [](unsigned char byte) { return std::isalpha(byte) != 0 || byte >= 0xC0; });
  if (letters == 0 || digits > letters || (text.starts_with('#') && comment_marker(text) == Marker::None))
    return false;
  if (digits > 0 && letters == 1 && std::isalpha(static_cast<unsigned char>(text.front())) == 0) return false;
  if (digits > 0 && (scan_numeric(text, Kind::Float).length > 0 ||
                     text.find_first_not_of("0123456789OolI") == std::string_view::npos))
    return false;
  return !parse_numeric(text, Kind::Float) && !text.starts_with('$') &&
         !is_one_of(text, {"na", "n/a", "n.a.", "<na>", "null", "\\n", "none", "nil", "true", "false",
                           "unknown", "missing", "undefined"});
}

bool is_usual_name(std::string_view text) {
  return names_edge_end(text) || is_one_of(text, {"name", "id", "node", "vertex", "node1", "id1"});
}

bool is_all_names(const std::vector<std::string>& texts) {
  return !texts.empty() && std::ranges::all_of(texts, is_name);
}

class HeadingFinder {
 public:
  HeadingFinder(const Reading& reading, const Sample& sample)
      : reading_(reading), sample_(sample), rows_(sample.rows) {
    for (size_t column = 0; column < reading.arity(); ++column)
      typed_ = typed_ || reading.kind(column) != Kind::Symbol;
    stated_ = reading.source.header;
    if (!stated_ && !std::ranges::all_of(reading.source.columns,
                                         [](const auto& name) { return position_of(name).has_value(); }))
      stated_ = true;
  }

  [[nodiscard]] Heading find() const {
    if (stated_ == false || reading_.arity() == 0) return {};
    const size_t top = top_of_table();
    if (top == rows_.size()) return {};
    if (top > 0 && lacks_index_name(top)) return with_names(top - 1, rows_[top - 1].texts(), true);
    if (rows_[top].numeric_fields() > 0) {
      if (top > 0 && is_loose_heading(top) && !(typed_ && names_typed_columns(rows_[top]))) {
        reading_.notify(fmt::format("took what stands above line {} for a heading", rows_[top].line));
        return {top, {}};
      }
      // The header that the user speaks of may be a comment.
      if (top == 0 && stated_ && is_all_names(sample_.commented_names()))
        return {0, sample_.commented_names()};
    }
    if (!is_header(top)) return {};
    return with_names(top, rows_[top].texts(), false);
  }

 private:
  /// The first row that is not a title: it has the table's width, and is not one padded cell.
  [[nodiscard]] size_t top_of_table() const {
    for (size_t index = 0; index < std::min(rows_.size(), kLongestTitle); ++index) {
      const SampledRow& row = rows_[index];
      if (row.flaw == Record::Flaw::TooWide) return rows_.size();
      if (row.flaw != Record::Flaw::None && row.lines > 1) break;
      const size_t values =
          static_cast<size_t>(std::ranges::count_if(row.fields, std::not_fn(&Field::is_blank)));
      const bool above_index = row.fields[0].is_blank() && (reading_.arity() == 1 || is_counted(index + 1));
      const bool lone_cell = values == 1 && sample_.width > 1 && !above_index;
      const bool fits =
          row.fields.size() >= reading_.arity() &&
          (sample_.has_width(row) || (row.used() == widest_use() && row.used() >= reading_.arity()));
      if (fits && !lone_cell && !is_above_header(index)) return index;
      // A row of numbers is no title, however damaged.
      if (row.numeric_fields() == values) break;
    }
    return stated_ ? 0 : rows_.size();
  }

  [[nodiscard]] size_t widest_use() const {
    size_t widest = 0;
    for (const SampledRow& row : rows_)
      widest = std::max(widest, row.fields.size() == sample_.width ? row.used() : 0);
    return widest;
  }

  /// A title may have the table's width by chance. Then a blank line or the declared names give it away.
  [[nodiscard]] bool is_above_header(size_t index) const {
    if (index + 1 == rows_.size() || has_declared_names(rows_[index])) return false;
    const SampledRow& next = rows_[index + 1];
    if (typed_)
      return rows_[index].numeric_fields() == 0 &&
             (has_declared_names(next) || (rows_[index].above_blank_line && names_typed_columns(next)));
    return rows_[index].above_blank_line && !next.above_blank_line && has_declared_names(next);
  }

  [[nodiscard]] bool has_declared_names(const SampledRow& row) const {
    return find_declared_names(reading_, row.texts()).has_value();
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

  /// R writes a name for each row, and none for the column of those.
  [[nodiscard]] bool lacks_index_name(size_t top) const {
    const SampledRow& above = rows_[top - 1];
    const size_t names = above.fields.size();
    if (names + 1 != sample_.width || names < reading_.arity() || above.above_blank_line ||
        !is_all_names(above.texts()))
      return false;
    return (above.fields[0].quoted && rows_[top].fields[0].quoted) || (names > 1 && is_counted(top));
  }

  /// Above a table of numbers, words are no row: `From node  To node`, or a title and then a blank line.
  [[nodiscard]] bool is_loose_heading(size_t top) const {
    const SampledRow& above = rows_[top - 1];
    if (stated_)
      return rows_[top].numeric_fields() == rows_[top].used() ||
             (above.used() > 1 && !above.above_blank_line);
    if (reading_.numeric_columns() < reading_.arity()) return false;
    return above.above_blank_line ? is_name(rows_[0].fields[0].raw)
                                  : above.fields.size() > sample_.width && is_all_names(above.texts());
  }

  /// Whether the row has a name wherever a value would have to be a number or a record.
  [[nodiscard]] bool names_typed_columns(const SampledRow& row) const {
    TableColumns table{sample_.width, row.texts()};
    table.names.resize(sample_.width);
    const bool indexed = without_padding(table.names[0]).empty() && sample_.width > reading_.arity();
    // pandas numbers the columns that have no names.
    if (indexed && counts_columns(row, 1) && !rows_.back().fields[0].is_blank()) return true;
    if (sample_.width < reading_.arity()) return false;
    if (!indexed && without_padding(table.names[0]).empty() && row.numeric_fields() > 0) return false;
    // With no column to spare, the row's texts cannot move the picks: they may be values.
    const bool spare = sample_.width > reading_.arity();
    const Picks picks = pick_columns(reading_, spare ? table : TableColumns{table.width});
    for (size_t column = 0; column < picks.size(); ++column) {
      const std::string& text = table.names[picks[column]];
      if (reading_.kind(column) == Kind::Record && trim_front(text).starts_with('[')) return false;
      if (reading_.kind(column) != Kind::Symbol && !is_name(text)) return false;
    }
    return true;
  }

  static bool counts_columns(const SampledRow& row, size_t first) {
    for (size_t field = first; field < row.fields.size(); ++field) {
      if (row.fields[field].raw != std::to_string(field - first)) return false;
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
    const bool may_be_ours = !typed_ && !row.fields[0].quoted && has_declared_names(row);
    return std::ranges::any_of(std::span(rows_).subspan(index + 1), [&](const SampledRow& other) {
      if (may_be_ours && other.fields[0].quoted) return false;
      return other.text != row.text && std::ranges::any_of(other.fields, is_known);
    });
  }

  [[nodiscard]] bool is_header(size_t top) const {
    if (!typed_) return is_header_of_symbols(top);
    const SampledRow& row = rows_[top];
    if (stated_ || find_like_names(reading_, row.texts())) return true;
    if (row.fields[0].is_blank() && is_name(row.fields.back().raw) && row.numeric_fields() == 0 &&
        is_counted(top + 1))
      return true;
    if (top + 1 == rows_.size() || !names_typed_columns(row)) return false;
    // With no number below it either, the file is one of names, and its first row is as wrong as the rest.
    if (reading_.numeric_columns() > 0 && std::ranges::none_of(rows_, &SampledRow::numeric_fields))
      return false;
    if (row.numeric_fields() == 0 && recurs(top)) ask(top);
    return row.numeric_fields() == 0 || !recurs(top) || row.fields[0].is_blank();
  }

  [[nodiscard]] bool is_header_of_symbols(size_t top) const {
    const SampledRow& row = rows_[top];
    const bool declared = has_declared_names(row);
    if (stated_) {
      if (!declared) check_title(top);
      return true;
    }
    if (declared && is_csv() && !recurs(top)) return true;
    if (row.fields[0].is_blank() && sample_.width > reading_.arity() && is_counted(top + 1)) return true;
    if (top == 0 && !declared && starts_with_values()) return false;
    ask(top);
  }

  [[nodiscard]] bool is_csv() const {
    return sample_.dialect.delimiter.find_first_of(",;|") != std::string::npos ||
           file_type(reading_.source.path).extension == ".csv";
  }

  /// Whether the first row shows itself to be no header. A CSV has one so often that only a number shows it.
  [[nodiscard]] bool starts_with_values() const {
    const SampledRow& row = rows_[0];
    const std::vector<std::string> texts = row.texts();
    if (std::ranges::any_of(texts, is_usual_name)) return false;
    if (counts_columns(row, 0) && rows_.size() > 1 && rows_[1].numeric_fields() < row.fields.size())
      return false;
    if (row.numeric_fields() > 0) return true;
    const auto is_value = [](const Field& field) {
      return (!field.is_blank() && !is_name(field.raw)) || field.raw.find("://") != std::string_view::npos;
    };
    return !is_csv() && (std::ranges::any_of(row.fields, is_value) || recurs(0));
  }

  /// Among symbols, a title and a header look alike. Taking one for the other would lose a row or add one.
  void check_title(size_t top) const {
    const SampledRow& row = rows_[top];
    const bool odd_header =
        top > 0 && !rows_[top - 1].above_blank_line && !sample_.dialect.delimiter.empty() &&
        rows_[top - 1].used() > 1 &&
        rows_[top - 1].text.find(sample_.dialect.delimiter + ' ') == std::string_view::npos &&
        !rows_[top - 1].fields[0].is_blank();
    const bool wide_title = row.above_blank_line && top + 2 < rows_.size() &&
                            !rows_[top + 1].above_blank_line && row.text.find(' ') != std::string_view::npos;
    if (!odd_header && !wide_title) return;
    const SampledRow& doubtful = odd_header ? rows_[top - 1] : row;
    throw BadData(
        fmt::format("{} is ambiguous: it could be a title or the header; begin a title with `# `, and "
                    "give a header one name for each column",
                    quoted_excerpt(doubtful.text)),
        doubtful.line);
  }

  [[noreturn]] void ask(size_t top) const {
    const std::string_view text = rows_[top].text;
    if (find_invalid_utf8(text) != std::string_view::npos || text.find('\0') != std::string_view::npos)
      throw BadData(invalid_utf8_cause(text), rows_[top].line);
    throw BadData(fmt::format("{0} is ambiguous: it could be a header or a row of `{1}`; say which with "
                              "`--header={1}` or `--no-header={1}`",
                              quoted_excerpt(text), reading_.schema.name),
                  rows_[top].line);
  }

  [[nodiscard]] Heading with_names(size_t header, std::vector<std::string> names, bool index_first) const {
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
  bool typed_ = false;          ///< Some column is not a symbol, so not every text is a row.
  std::optional<bool> stated_;  ///< Whether the user says that there is a header.
};

}  // namespace

Heading find_heading(const Reading& reading, const Sample& sample) {
  return HeadingFinder(reading, sample).find();
}

}  // namespace gyre::io
