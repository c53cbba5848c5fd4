// Reads delimited text: facts, and tables as people save them.
#include <algorithm>

#include "runtime/io/formats.h"
#include "runtime/io/row_parser.h"

namespace gyre::io {
namespace {

Layout facts_layout(const Reading& reading, BlockReader& blocks) {
  const Source& source = reading.source;
  Layout layout{facts_dialect(source.delimiter, source.rfc4180, reading.schema, reading.context.types)};
  for (size_t column = 0; column < reading.arity(); ++column) {
    const std::optional<size_t> field = source.columns.empty() ? column : position_of(source.columns[column]);
    if (!field) throw BadData("in a file of facts, `--columns` takes numbers, and no names");
    layout.picks.push_back(*field);
    layout.least_width = std::max(layout.least_width, layout.picks.back() + 1);
  }
  if (source.header == true) layout.start = blocks.first_line().size();
  return layout;
}

Layout find_saved_layout(const Reading& reading, BlockReader& blocks,
                         std::optional<std::string_view> separator) {
  try {
    for (bool more = true;; more = blocks.extend_start()) {
      if (std::optional<Layout> layout = saved_layout(reading, blocks.start(), separator, more))
        return *layout;
    }
  } catch (const BadData&) {
    // What is left of a damaged archive is a poor basis for a question about its layout.
    blocks.throw_if_cut_short();
    throw;
  }
}

void parse_rows(const Reading& reading, BlockReader& blocks, const Layout& layout) {
  const RowParser parser(reading, layout);
  blocks.skip(layout.start);
  blocks.parse(layout.dialect, reading.split,
               [&](std::string_view block, std::vector<Word>& words) { return parser.parse(block, words); });
  if (layout.dialect.saved) parser.stray_spaces().judge(reading);
}

}  // namespace

void read_facts(const Reading& reading, BlockReader& blocks) {
  parse_rows(reading, blocks, facts_layout(reading, blocks));
}

void read_table(const Reading& reading, BlockReader& blocks, std::optional<std::string_view> separator) {
  Layout layout = find_saved_layout(reading, blocks, separator);
  layout.dialect.swapped = blocks.swaps_line_ends();
  if (separator || reading.numeric_columns() == layout.width) return parse_rows(reading, blocks, layout);
  ColumnSums sums(reading);
  const BatchConsumer add = [&](std::span<const Word> words, size_t count) {
    sums.add(words);
    reading.consume(words, count);
  };
  parse_rows({reading.source, reading.schema, reading.context, add, reading.split}, blocks, layout);
  sums.judge(blocks.tail(), blocks.lines(), layout);
}

}  // namespace gyre::io
