#include "runtime/io/sample.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "runtime/base/lists.h"
#include "runtime/base/text.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/options.h"

namespace gyre::io {
namespace {

/// A tie goes to the count nearest above the relation's.
size_t commonest_width(const std::vector<SampledRow>& rows, size_t arity) {
  std::map<size_t, size_t> votes;
  for (const SampledRow& row : rows) ++votes[row.fields.size()];
  const auto merit = [&](const auto& vote) { return std::pair(vote.second, vote.first >= arity); };
  return votes.empty() ? arity : std::ranges::max_element(votes, {}, merit)->first;
}

Sample split_sample(const Reading& reading, std::string_view text, std::string_view delimiter,
                    size_t offset = 0) {
  Sample sample{{.delimiter = std::string(delimiter),
                 .quotes = true,
                 .saved = true,
                 .skips_comments = reading.source.skips_comments}};
  const bool numeric_start =
      reading.arity() > 0 && is_numeric(reading.kind(0)) && reading.source.columns.empty();
  SampledRow row;
  row.line = offset == 0 ? 1 : 2;
  for (row.offset = offset; row.offset < text.size() && sample.rows.size() < Sample::kRows;) {
    split_record(text.substr(row.offset), sample.dialect, row);
    // Skipping lines must not hide what the parser would refuse.
    const bool plain = row.lines == 1 && row.text.find_first_of({"\r\0", 2}) == std::string_view::npos;
    const Marker marker = plain ? sample.dialect.comment_marker(row.text) : Marker::None;
    const bool lone_word = row.fields.size() == 1 && reading.arity() > 1;
    if (plain && row.is_blank()) {
      if (!sample.rows.empty()) sample.rows.back().above_blank_line = true;
      if (sample.rows.empty() && !sample.leading_blanks) sample.leading_blanks = row.offset;
    } else if (marker == Marker::Apart || (marker == Marker::Attached && (numeric_start || lone_word))) {
      if (sample.rows.empty()) sample.comments.push_back(row);
      if (sample.rows.empty()) sample.leading_blanks.reset();
    } else {
      sample.rows.push_back(row);
      if (row.flaw == Record::Flaw::OpenQuote || row.flaw == Record::Flaw::TooWide) break;
    }
    row.offset += row.length;
    row.line += row.lines;
  }
  sample.width = commonest_width(sample.rows, reading.arity());
  return sample;
}

struct Candidate {
  Sample sample;
  size_t split = 0;    ///< Rows that the separator cuts into the common count of fields, two or more.
  size_t fitting = 0;  ///< Those of them with enough fields, and enough numbers, for the relation.
  bool exact = false;  ///< No column is left over.

  Candidate(const Reading& reading, std::string_view text, std::string_view delimiter)
      : sample(split_sample(reading, text, delimiter)), exact(sample.width == reading.arity()) {
    const bool enough = sample.width >= reading.arity() || !reading.source.columns.empty();
    const size_t numbers = reading.source.columns.empty() ? reading.numeric_columns()
                                                          : std::min<size_t>(reading.numeric_columns(), 1);
    for (const SampledRow& row : sample.rows) {
      if (row.flaw == Record::Flaw::TooWide) ++split;
      if (sample.width < 2 || !sample.has_width(row) || row.flaw != Record::Flaw::None) continue;
      if (row.fields.size() > 1 && (row.used() > 1 || delimiter != "\t" || reading.arity() == 1)) ++split;
      if (enough && row.numeric_fields() >= numbers) ++fitting;
    }
  }

  [[nodiscard]] bool in_most_rows(size_t count) const { return count > 0 && 2 * count >= sample.rows.size(); }
  [[nodiscard]] bool is_tabs() const { return sample.dialect.delimiter == "\t"; }
  [[nodiscard]] auto merit() const {
    // Commas are common inside values and tabs are not, unless the values are quoted.
    const bool convincing = in_most_rows(fitting);
    const auto has_quote = [](const SampledRow& row) { return row.text.find('"') != std::string_view::npos; };
    const bool leads = convincing && is_tabs() &&
                       (sample.has_width(sample.rows[0]) || std::ranges::none_of(sample.rows, has_quote));
    return std::tuple(convincing, leads, fitting, split, exact);
  }
};

/// A list of symbols has a separator only if every line shows it.
bool is_plain_list(const Reading& reading, const Candidate& best) {
  if (reading.arity() > 1 || !reading.source.columns.empty() || reading.numeric_columns() > 0) return false;
  if (reading.arity() == 0 || !best.in_most_rows(best.split)) return true;
  return !best.is_tabs() && (reading.kind(0) == Kind::Record || best.split < best.sample.rows.size()) &&
         file_type(reading.source.path).extension != ".csv";
}

}  // namespace

size_t SampledRow::used() const {
  size_t count = fields.size();
  while (count > 0 && fields[count - 1].is_blank()) --count;
  return count;
}

size_t SampledRow::numeric_fields() const {
  return static_cast<size_t>(std::ranges::count_if(fields, &Field::is_number));
}

std::vector<std::string> SampledRow::texts() const { return mapped(fields, &Field::text); }

std::vector<std::string> Sample::commented_names() const {
  if (comments.empty()) return {};
  std::string line = std::string(comments.back().text) + '\n';
  line.erase(0, line.find_first_not_of("#%/ \t"));
  SampledRow row;
  split_record(line, dialect, row);
  return row.fields.size() == width ? row.texts() : std::vector<std::string>{};
}

bool Sample::has_width(const SampledRow& row) const {
  return row.fields.size() >= width && row.used() <= width;
}

Sample take_sample(const Reading& reading, std::string_view text, std::optional<std::string_view> separator) {
  // Spreadsheets take a first line of `sep=;` to name the separator.
  const std::string_view first_line = text.substr(0, text.find('\n') + 1);
  if (first_line.starts_with("sep=") && first_line.size() > 5 && trim(first_line.substr(5)).empty() &&
      first_line[4] != '"' && first_line[4] != '\r')
    return split_sample(reading, text, separator.value_or(first_line.substr(4, 1)), first_line.size());
  if (separator) return split_sample(reading, text, *separator);

  std::vector<Candidate> candidates;
  for (const std::string_view delimiter : {"\t", ";", ",", "|"})
    candidates.emplace_back(reading, text, delimiter);
  const auto winner = std::ranges::max_element(candidates, {}, &Candidate::merit);
  Candidate& best = *winner;
  if (is_plain_list(reading, best)) return split_sample(reading, text, Dialect::kWholeLine);
  // Blanks also stand inside values, so they separate only where nothing else does.
  if (!best.in_most_rows(best.split)) {
    Candidate blanks(reading, text, Dialect::kBlanks);
    if (best.split == 0 || blanks.merit() > best.merit()) return std::move(blanks.sample);
  }
  const auto rival = std::ranges::find(winner + 1, candidates.end(), best.merit(), &Candidate::merit);
  if (best.fitting > 0 && rival != candidates.end()) {
    throw BadData(
        fmt::format("the file is ambiguous: both {} and {} could separate its values; say which with "
                    "`--format` and one of `tsv`, `semicolons`, `csv` and `bars`",
                    best.sample.dialect.separators(), rival->sample.dialect.separators()),
        best.sample.rows.front().line);
  }
  return std::move(best.sample);
}

}  // namespace gyre::io
