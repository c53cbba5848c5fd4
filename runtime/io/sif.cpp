// Cytoscape's simple interaction format. A line has a vertex, and then perhaps a kind of interaction and the
// vertices that it leads to.
#include <fmt/core.h>

#include <array>

#include "runtime/base/text.h"
#include "runtime/io/graph_rows.h"

namespace gyre::io {

void read_sif(const Reading& reading, BlockReader& blocks) {
  const bool vertices = wants_vertices(reading);
  const Picks picks = vertices ? pick_graph_columns(reading, {"vertex"})
                               : pick_graph_columns(reading, {"from", "to", "interaction"});
  // In a file with tabs, names may contain spaces.
  const bool tabs = blocks.start().find('\t') != std::string_view::npos;
  const uint64_t isolated = parse_lines(reading, blocks, picks, [&](std::string_view line, LineRows& rows) {
    const Texts& words = rows.texts;
    if (!tabs && line.find('\t') != std::string_view::npos)
      throw BadData("this line has tabs, and those above it have spaces; use one of the two");
    split_words(line, rows.texts, tabs ? "\t" : " ");
    if (words.size() == 2)
      throw BadData(fmt::format("expected a vertex, an interaction and further vertices, and found {}",
                                quoted_excerpt(line)));
    if (words.size() == 1) ++rows.counted;
    for (size_t at = 0; at < words.size(); ++at) {
      if (vertices && at != 1) rows.add(std::array{words[at]});
      if (!vertices && at > 1) rows.add(std::array{words[0], words[at], words[1]});
    }
  });
  notify_of_isolated(reading, isolated);
}

}  // namespace gyre::io
