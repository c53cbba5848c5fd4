// Reads delimited text: facts, saved files and Matrix Market.
#include <algorithm>

#include "runtime/io/block_reader.h"
#include "runtime/io/matrix_market.h"
#include "runtime/io/row_parser.h"

namespace gyre::io {
namespace {

Layout facts_layout(const Reading& reading, BlockReader& blocks) {
  const Source& source = reading.source;
  Layout layout{facts_dialect(source.delimiter, source.rfc4180, reading.schema, reading.context.types)};
  for (size_t column = 0; column < reading.arity(); ++column) {
    layout.picks.push_back(source.columns.empty() ? column
                                                  : position_of(source.columns[column]).value_or(column));
    layout.least_width = std::max(layout.least_width, layout.picks.back() + 1);
  }
  if (source.header == true) {
    while (blocks.start().empty() && blocks.extend_start()) {
    }
    layout.start = blocks.start().find('\n') + 1;
  }
  return layout;
}

Layout find_saved_layout(const Reading& reading, BlockReader& blocks) {
  try {
    for (bool more = true;; more = blocks.extend_start()) {
      if (std::optional<Layout> layout = saved_layout(reading, blocks.start(), more)) return *layout;
    }
  } catch (const BadData&) {
    // What is left of a damaged archive is a poor basis for a question about its layout.
    blocks.throw_if_cut_short();
    throw;
  }
}

}  // namespace

void read_text(const Reading& reading) {
  const Source& source = reading.source;
  const bool saved = source.format == Source::Format::Csv;
  BlockReader blocks(open_text(source.path, source.encoding, reading.context.cancellation), saved,
                     reading.context.cancellation);
  if (saved && is_matrix_market(source.path, blocks.start())) return read_matrix_market(reading, blocks);
  const Layout layout = saved ? find_saved_layout(reading, blocks) : facts_layout(reading, blocks);
  const RowParser parser(reading, layout);
  blocks.skip(layout.start);
  blocks.parse(layout.dialect, reading.split,
               [&](std::string_view block, std::vector<Word>& words) { return parser.parse(block, words); });
  if (!saved) return;
  refuse_total_row(blocks.tail(), blocks.lines(), layout.dialect);
  parser.stray_spaces().judge(reading);
}

}  // namespace gyre::io
