#include "runtime/io/matrix_market.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/options.h"
#include "runtime/io/padding.h"
#include "runtime/io/row_parser.h"

namespace gyre::io {
namespace {

constexpr size_t kValueField = 2;

struct Preamble {
  size_t width = 0;
  bool mirrored = false;  ///< Each entry also stands for the one across the diagonal,
  bool negated = false;   ///< which has the opposite value.
  Word entries = 0;
  size_t length = 0;
  uint64_t lines = 0;
};

Dialect blanks() { return {.delimiter = std::string(Dialect::kBlanks), .saved = true}; }

/// From the word `MatrixMarket` on, if the line is a banner.
std::optional<std::string_view> banner_in(std::string_view line) {
  constexpr std::string_view kWord = "MatrixMarket";
  line = without_padding(line);
  const size_t marks = std::min(line.find_first_not_of('%'), line.size());
  const std::string_view words = without_padding(line.substr(marks));
  if (marks == 0 || marks > 2 || !same_name(words.substr(0, kWord.size()), kWord)) return std::nullopt;
  // After a space, the word may begin an ordinary comment.
  const bool is_apart = words.size() < line.size() - marks;
  if (is_apart && !same_name(words.substr(kWord.size(), 8), "matrix")) return std::nullopt;
  return words;
}

/// Where the line of the banner begins, if it is among the blank lines and comments at the start.
std::optional<size_t> find_banner(std::string_view start) {
  for (size_t at = 0, end = 0; at < start.size(); at = end + 1) {
    end = start.find('\n', at);
    const std::string_view line = without_padding(start.substr(at, end - at));
    if (banner_in(line)) return at;
    if (!line.empty() && comment_marker(line) == Marker::None) break;
  }
  return std::nullopt;
}

Preamble read_banner(std::string_view start, size_t offset) {
  const uint64_t lines = static_cast<uint64_t>(std::ranges::count(start.substr(0, offset), '\n')) + 1;
  const size_t end = start.find('\n', offset);
  const std::string_view line = without_padding(start.substr(offset, end - offset));
  const std::string words = std::string(banner_in(line).value_or("")) + '\n';
  Record banner;
  split_record(words, blanks(), banner);
  const auto is = [&](size_t field, std::string_view word) {
    return field < banner.fields.size() && same_name(banner.fields[field].raw, word);
  };
  const bool symmetric = is(4, "symmetric") || is(4, "hermitian");
  const bool skew = is(4, "skew-symmetric");
  const bool valued = is(3, "real") || is(3, "integer") || is(3, "double");
  if (!is(1, "matrix") || !is(2, "coordinate") || !(valued || is(3, "pattern")) ||
      !(symmetric || skew || is(4, "general"))) {
    throw BadData(
        fmt::format(
            "{} is not a kind of Matrix Market file that can be read: it must be a `matrix coordinate` "
            "of `pattern`, `integer` or `real` entries",
            quoted_excerpt(line)),
        lines);
  }
  return {.width = valued ? kValueField + 1 : kValueField,
          .mirrored = symmetric || skew,
          .negated = skew,
          .length = end + 1,
          .lines = lines};
}

Preamble read_preamble(BlockReader& blocks) {
  const std::optional<size_t> banner = find_banner(blocks.start());
  if (!banner) {
    blocks.throw_if_cut_short();
    throw BadData(
        "a .mtx file must begin with a line such as `%%MatrixMarket matrix coordinate pattern general`; add "
        "it, or rename the file if it is a plain list of rows",
        1);
  }
  Preamble preamble = read_banner(blocks.start(), *banner);
  Record line;
  do {
    while (preamble.length == blocks.start().size()) {
      if (blocks.extend_start()) continue;
      blocks.throw_if_cut_short();
      throw BadData("the Matrix Market file ends before its line of sizes", preamble.lines);
    }
    split_record(blocks.start().substr(preamble.length), blanks(), line);
    preamble.length += line.length;
    ++preamble.lines;
  } while (line.is_blank() || comment_marker(line.text) != Marker::None);
  const auto is_size = [](const Field& field) {
    return parse_numeric(field.raw, Kind::Unsigned).has_value();
  };
  if (line.fields.size() != 3 || !std::ranges::all_of(line.fields, is_size)) {
    throw BadData(fmt::format("expected Matrix Market's counts of rows, columns and entries, and found {}",
                              quoted_excerpt(line.text)),
                  preamble.lines);
  }
  preamble.entries = scan_numeric(line.fields[2].raw, Kind::Unsigned).value;
  return preamble;
}

Word negated(Word value, Kind kind) {
  if (kind == Kind::Float) return from_float(-to_float(value));
  if (kind == Kind::Number && value != kSignBit) return 0 - value;
  throw BadData(
      "a value of this skew-symmetric matrix has no opposite in its column's type; declare it `float`", 1);
}

uint64_t count_entries(std::string_view block) {
  uint64_t entries = 0;
  for (size_t start = 0, end = 0; start < block.size(); start = end + 1) {
    end = block.find('\n', start);
    const std::string_view line = without_padding(block.substr(start, end - start));
    if (!line.empty() && comment_marker(line) == Marker::None) ++entries;
  }
  return entries;
}

}  // namespace

bool is_matrix_market(const std::string& path, std::string_view start) {
  return file_type(path).extension == ".mtx" || find_banner(start);
}

void read_matrix_market(const Reading& reading, BlockReader& blocks) {
  const Preamble preamble = read_preamble(blocks);
  const TableColumns table{preamble.width};
  const Layout layout{.dialect = blanks(),
                      .picks = pick_columns(reading, table),
                      .least_width = table.width,
                      .width = table.width,
                      .numeric_start = true};
  notify_of_picks(reading, table, layout.picks);
  Layout mirror = layout;
  for (size_t& field : mirror.picks) field = field < kValueField ? 1 - field : field;

  const BatchConsumer negate = [&](std::span<const Word> words, size_t count) {
    std::vector<Word> opposite(words.begin(), words.end());
    for (size_t index = 0; index < opposite.size(); ++index) {
      const size_t column = index % reading.arity();
      if (layout.picks[column] == kValueField)
        opposite[index] = negated(opposite[index], reading.kind(column));
    }
    reading.consume(opposite, count);
  };
  const Reading mirrored{reading.source, reading.schema, reading.context,
                         preamble.negated ? negate : reading.consume};
  const RowParser parser(reading, layout);
  const RowParser mirror_parser(mirrored, mirror);
  std::atomic<uint64_t> own_entries = 0;
  blocks.skip(preamble.length);
  blocks.parse(layout.dialect, reading.split, [&](std::string_view block, std::vector<Word>& words) {
    const uint64_t lines = parser.parse(block, words);
    if (preamble.mirrored) mirror_parser.parse(block, words);
    own_entries += count_entries(block);
    return lines;
  });
  const uint64_t entries = reading.split.sum(own_entries);
  if (entries != preamble.entries) {
    throw BadData(fmt::format("this line announces {} entries, and the file has {}{}", preamble.entries,
                              entries, entries < preamble.entries ? ": it is truncated" : ""),
                  preamble.lines);
  }
}

}  // namespace gyre::io
