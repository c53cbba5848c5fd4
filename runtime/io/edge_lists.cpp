// Formats that are a plain table of edges below a preamble, and so take the fast way through RowParser:
// Matrix Market's coordinate format (math.nist.gov/MatrixMarket) and KONECT's (konect.cc).
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>

#include "runtime/base/text.h"
#include "runtime/io/graph_rows.h"
#include "runtime/io/padding.h"
#include "runtime/io/row_parser.h"

namespace gyre::io {
namespace {

constexpr size_t kValueField = 2;

struct EdgeList {
  std::vector<std::string> names;
  Dialect dialect{.saved = true, .skips_comments = true};
  bool mirrored = false;    ///< Each entry also stands for the one across the diagonal,
  bool negated = false;     ///< which has the opposite value.
  std::vector<Word> sizes;  ///< The greatest row and column, if they are known.
};

Word negated(Word value, Kind kind) {
  if (kind == Kind::Float) return from_float(-to_float(value));
  if (kind == Kind::Number && value != kSignBit) return 0 - value;
  throw BadData(
      "a value of this skew-symmetric matrix has no opposite in its column's type; declare it `float`", 1);
}

Word negated_in(Word word, size_t column, const Reading& reading) {
  const std::optional<Word> value = reading.present_value(word, column);
  if (!value) return word;
  const Word opposite = negated(*value, reading.kind(column));
  return reading.is_optional(column) ? boxed(opposite, reading.context.pool) : opposite;
}

/// The quick way for nearly all entries: two indices in plain digits, with one blank between them.
bool is_plainly_within(std::string_view line, std::span<const Word> sizes) {
  for (const Word size : sizes.first(2)) {
    Word index = 0;
    const auto length =
        static_cast<size_t>(std::from_chars(line.begin(), line.end(), index).ptr - line.begin());
    if (index < 1 || index > size || (length < line.size() && !is_space(line[length]))) return false;
    line.remove_prefix(std::min(length + 1, line.size()));
  }
  return true;
}

/// Counts the entries up to the first whose indices exceed the sizes. The block is cut short before that one.
uint64_t check_entries(const EdgeList& list, std::string_view& block, std::optional<std::string>& fault) {
  uint64_t entries = 0;
  Texts words;
  for (size_t start = 0, end = 0; start < block.size(); start = end + 1) {
    end = block.find('\n', start);
    const std::string_view line = without_padding(block.substr(start, end - start));
    if (line.empty() || (!is_digit(line.front()) && list.dialect.comment_marker(line) != Marker::None))
      continue;
    ++entries;
    if (list.sizes.empty() || is_plainly_within(line, list.sizes)) continue;
    split_words(line, words);
    try {
      check_index(words[0], list.sizes[0], "row");
      if (words.size() > 1) check_index(words[1], list.sizes[1], "column");
    } catch (const BadData& bad_index) {
      fault = bad_index.what();
      block = block.substr(0, start);
    }
  }
  return entries;
}

/// Returns the count of entries.
uint64_t read_entries(const Reading& reading, BlockReader& blocks, const EdgeList& list) {
  const Layout layout{.dialect = list.dialect,
                      .picks = pick_graph_columns(reading, list.names),
                      .least_width = list.names.size(),
                      .width = list.names.size(),
                      .padded = true};
  Layout mirror = layout;
  for (size_t& field : mirror.picks) field = field < kValueField ? 1 - field : field;

  const BatchConsumer negate = [&](std::span<const Word> words, size_t count) {
    std::vector<Word> opposite(words.begin(), words.end());
    for (size_t index = 0; index < opposite.size(); ++index) {
      const size_t column = index % reading.arity();
      if (layout.picks[column] == kValueField) opposite[index] = negated_in(opposite[index], column, reading);
    }
    reading.consume(opposite, count);
  };
  const Reading mirrored{reading.source, reading.schema, reading.context,
                         list.negated ? negate : reading.consume};
  const RowParser parser(reading, layout);
  const RowParser mirror_parser(mirrored, mirror);
  std::atomic<uint64_t> entries = 0;
  blocks.parse(layout.dialect, reading.split, [&](std::string_view block, std::vector<Word>& words) {
    std::optional<std::string> fault;
    entries += check_entries(list, block, fault);
    const uint64_t lines = parser.parse(block, words);
    if (list.mirrored) mirror_parser.parse(block, words);
    if (fault) throw BadData(*fault, lines + 1);
    return lines;
  });
  return reading.split.sum(entries);
}

/// Gives the words of the next comment, and skips it; or none, at the first line that is no comment.
Texts take_comment(BlockReader& blocks, const Dialect& dialect) {
  Texts words;
  for (std::string_view line; words.empty() && !(line = blocks.first_line()).empty();
       blocks.skip(line.size())) {
    if (!without_padding(line).empty() && dialect.comment_marker(line) == Marker::None) break;
    split_words(line.substr(std::min(line.find_first_not_of("% \t"), line.size())), words);
  }
  return words;
}

}  // namespace

void read_matrix_market(const Reading& reading, BlockReader& blocks) {
  EdgeList list{{"from", "to"}};
  Texts words;
  const auto is = [&](size_t field, std::string_view word) {
    return field < words.size() && same_name(words[field], word);
  };
  while (!is(0, "MatrixMarket") || !is(1, "matrix")) {
    words = take_comment(blocks, list.dialect);
    if (words.empty()) {
      throw BadData(
          "a Matrix Market file must begin with a line such as `%%MatrixMarket matrix coordinate pattern "
          "general`; "
          "`--format table` reads a plain list of rows",
          1);
    }
  }
  list.negated = is(4, "skew-symmetric");
  list.mirrored = list.negated || is(4, "symmetric") || is(4, "hermitian");
  if (is(3, "real") || is(3, "integer") || is(3, "double")) list.names.emplace_back("weight");
  if (!is(2, "coordinate") || (list.names.size() == kValueField && !is(3, "pattern")) ||
      !(list.mirrored || is(4, "general"))) {
    throw BadData(
        "this kind of Matrix Market file cannot be read: it must be a `matrix coordinate` of `pattern`, "
        "`integer` or "
        "`real` entries, as SciPy's `mmwrite` writes for a real `coo_matrix`",
        blocks.lines());
  }
  while (!take_comment(blocks, list.dialect).empty()) {
  }
  const std::string_view line = blocks.first_line();
  const uint64_t number = blocks.lines() + 1;
  split_words(line, words);
  list.sizes = counts_in(words);
  if (list.sizes.size() != 3)
    throw BadData(fmt::format("expected Matrix Market's counts of rows, columns and entries, and found {}",
                              quoted_excerpt(trim(line))),
                  number);
  if (list.mirrored && list.sizes[0] != list.sizes[1])
    throw BadData("a symmetric matrix must have as many rows as columns", number);
  blocks.skip(line.size());
  if (const uint64_t entries = read_entries(reading, blocks, list); entries != list.sizes[2])
    throw BadData("this line " + wrong_count(list.sizes[2], entries, "entries"), number);
}

void read_konect(const Reading& reading, BlockReader& blocks) {
  EdgeList list{{"from", "to", "weight", "time"}};
  Texts words = take_comment(blocks, list.dialect);
  list.mirrored = !words.empty() && words[0] == "sym";
  if (!words.empty() && words[0] == "bip")
    reading.notify(
        "the graph is bipartite and its sides are numbered apart, so one number in both columns stands for "
        "two vertices");
  const std::vector<Word> counts = counts_in(take_comment(blocks, list.dialect));
  const uint64_t number = blocks.lines();
  while (!take_comment(blocks, list.dialect).empty()) {
  }
  // The copies at networkrepository.com may have commas.
  const std::string_view first = blocks.first_line();
  if (first.find(',') != std::string_view::npos) list.dialect.delimiter = ",";
  split_words(first, words, list.dialect.delimiter.empty() ? " \t" : ",");
  if (!first.empty()) list.names.resize(std::max(words.size(), kValueField));
  // Only a note, since the line is optional and copies of these files are often filtered.
  if (const uint64_t edges = read_entries(reading, blocks, list); !counts.empty() && edges != counts[0])
    reading.notify(fmt::format("line {} {}", number, wrong_count(counts[0], edges, "edges")));
}

}  // namespace gyre::io
