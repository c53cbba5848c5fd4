// The files of the DIMACS challenges. A line's first letter tells its kind: `c` is a comment, `p` names the
// problem and its sizes, `a` is an arc, `e` an undirected edge, and `v` has a vertex's coordinates.
#include <fmt/core.h>

#include <atomic>

#include "runtime/base/text.h"
#include "runtime/io/graph_rows.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

/// Those of the values after a line's letter. Only the first edge shows whether the others have weights.
std::vector<std::string> value_names(std::string_view problem, std::string_view text) {
  if (problem == "aux") return {"vertex", "x", "y"};
  if (problem == "min") return {"from", "to", "low", "capacity", "cost"};
  if (problem == "max") return {"from", "to", "capacity"};
  if (problem == "sp") return {"from", "to", "weight"};
  Texts words;
  for (; !text.empty(); text.remove_prefix(text.find('\n') + 1)) {
    split_words(text.substr(0, text.find('\n')), words);
    if (words.empty() || (words[0] != "e" && words[0] != "a")) continue;
    if (words.size() > 3) return {"from", "to", "weight"};
    break;
  }
  return {"from", "to"};
}

void add_vertices(const Reading& reading, Word count) {
  const Picks picks = pick_graph_columns(reading, {"vertex"});
  TextRows rows(reading, picks, reading.split);
  for (Word vertex = 0; vertex < count; ++vertex) rows.add(Texts{std::to_string(vertex + 1)});
  rows.flush();
}

}  // namespace

void read_dimacs(const Reading& reading, BlockReader& blocks) {
  const std::string line(skip_comments(blocks, 'c'));
  const uint64_t number = blocks.lines() + 1;
  Texts words;
  split_words(line, words);
  const bool coordinates = words.size() == 5 && words[1] == "aux" && words[3] == "co";
  const bool graph = words.size() == 4 && words[1] != "cnf";
  const std::vector<Word> sizes =
      graph || coordinates ? counts_in(std::span(words).last(graph ? 2 : 1)) : std::vector<Word>{};
  if (sizes.empty() || words[0] != "p") {
    throw BadData(fmt::format("expected a DIMACS graph's line such as `p edge VERTICES EDGES`, and found {}; "
                              "`--format table` reads a plain list of rows",
                              quoted_excerpt(line)),
                  number);
  }
  if (graph && wants_vertices(reading)) return add_vertices(reading, sizes[0]);
  blocks.skip(blocks.first_line().size());
  const std::vector<std::string> names = value_names(words[1], blocks.start());
  const Picks picks = pick_graph_columns(reading, names);
  std::atomic<uint64_t> descriptions = 0;
  const uint64_t found = parse_lines(reading, blocks, picks, [&](std::string_view text, LineRows& rows) {
    if (text.front() == 'c') return;
    split_words(text, rows.texts);
    // The PACE challenges leave out the `e`.
    const bool bare = is_digit(text.front());
    const std::string_view kind = bare ? "e" : rows.texts[0];
    const auto values = std::span(rows.texts).subspan(bare ? 0 : 1);
    if (graph && (kind == "n" || kind == "v")) {
      ++descriptions;
      return;
    }
    if ((graph ? kind != "a" && kind != "e" : kind != "v") || values.size() != names.size())
      throw BadData(fmt::format("expected {} and {} values, and found {}", graph ? "`a` or `e`" : "`v`",
                                names.size(), quoted_excerpt(text)));
    for (const std::string_view vertex : values.first(graph ? 2 : 1)) check_index(vertex, sizes[0], "vertex");
    rows.add(values, kind == "e");
    ++rows.counted;
  });
  if (reading.split.sum(descriptions) > 0)
    reading.notify("the `n` and `v` lines describe vertices, and give no rows");
  if (found == sizes.back()) return;
  const std::string cause = wrong_count(sizes.back(), found, graph ? "edges" : "vertices");
  // The published graphs for colouring disagree on whether an edge counts once or twice.
  const bool recounted =
      (words[1] == "edge" || words[1] == "col") && (2 * found == sizes.back() || found == 2 * sizes.back());
  if (!recounted) throw BadData("this line " + cause, number);
  reading.notify(fmt::format("line {} {}, unless it counts each edge differently", number, cause));
}

}  // namespace gyre::io
