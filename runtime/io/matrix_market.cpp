#include "runtime/io/matrix_market.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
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

Preamble read_banner(const Record& banner) {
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
            quoted_excerpt(banner.text)),
        1);
  }
  return {.width = valued ? kValueField + 1 : kValueField,
          .mirrored = symmetric || skew,
          .negated = skew,
          .length = banner.length,
          .lines = 1};
}

Preamble read_preamble(BlockReader& blocks) {
  Record line;
  split_record(blocks.start(), blanks(), line);
  Preamble preamble = read_banner(line);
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
    const std::string_view line = trim(block.substr(start, end - start));
    if (!line.empty() && comment_marker(line) == Marker::None) ++entries;
  }
  return entries;
}

}  // namespace

bool is_matrix_market(std::string_view start) {
  const size_t name = start.find_first_not_of('%');
  return name > 0 && name <= 2 && same_name(start.substr(name, 12), "MatrixMarket");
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
  blocks.parse(layout.dialect, reading.share, [&](std::string_view block, std::vector<Word>& words) {
    const uint64_t lines = parser.parse(block, words);
    if (preamble.mirrored) mirror_parser.parse(block, words);
    own_entries += count_entries(block);
    return lines;
  });
  const uint64_t entries = reading.share.sum(own_entries);
  if (entries != preamble.entries) {
    throw BadData(fmt::format("this line announces {} entries, and the file has {}{}", preamble.entries,
                              entries, entries < preamble.entries ? ": it is truncated" : ""),
                  preamble.lines);
  }
}

}  // namespace gyre::io
