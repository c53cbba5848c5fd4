// METIS graphs. Below `VERTICES EDGES [FORMAT [WEIGHTS]]`, each vertex has a line of its neighbours. The
// digits of FORMAT say whether the line begins with a size, then with weights, and whether each neighbour has
// a weight.
#include <fmt/core.h>

#include <array>

#include "runtime/base/text.h"
#include "runtime/io/graph_rows.h"

namespace gyre::io {
namespace {

struct Preamble {
  Word vertices = 0;
  Word edges = 0;
  std::vector<std::string> vertex_names{"vertex"};
  std::vector<std::string> edge_names{"from", "to"};
};

Preamble read_preamble(BlockReader& blocks) {
  const std::string_view line = skip_comments(blocks, '%');
  Texts words;
  split_words(line, words);
  const std::vector<Word> counts = counts_in(words);
  const Word format = counts.size() > 2 ? counts[2] : 0;
  const Word weights = counts.size() > 3 ? std::max<Word>(counts[3], 1) : 1;
  if (counts.size() < 2 || counts.size() > 4 || format > 111 || format % 100 > 11 || format % 10 > 1 ||
      weights > Record::kMostFields) {
    throw BadData(fmt::format("expected METIS's `VERTICES EDGES [FORMAT [WEIGHTS]]`, and found {}; `--format "
                              "table` reads a plain list of rows",
                              quoted_excerpt(line)),
                  blocks.lines() + 1);
  }
  blocks.skip(blocks.first_line().size());
  Preamble preamble{counts[0], counts[1]};
  if (format >= 100) preamble.vertex_names.emplace_back("size");
  for (Word weight = 1; format % 100 >= 10 && weight <= weights; ++weight)
    preamble.vertex_names.push_back(weight == 1 ? "weight" : fmt::format("weight{}", weight));
  if (format % 10 == 1) preamble.edge_names.emplace_back("weight");
  return preamble;
}

}  // namespace

/// A vertex is known only by the count of lines above it, so one thread goes through all of them.
void read_metis(const Reading& reading, BlockReader& blocks) {
  const Preamble preamble = read_preamble(blocks);
  const uint64_t number = blocks.lines();
  const bool vertices = wants_vertices(reading);
  const Picks picks = pick_graph_columns(reading, vertices ? preamble.vertex_names : preamble.edge_names);
  const size_t own = preamble.vertex_names.size();
  const size_t step = preamble.edge_names.size() - 1;
  TextRows rows(reading, picks, reading.split);
  Texts words;
  uint64_t vertex = 0;
  uint64_t ends = 0;
  uint64_t isolated = 0;
  const auto add_vertex = [&] {
    const std::string name = std::to_string(++vertex);
    if (vertex > preamble.vertices)
      throw BadData(
          fmt::format("line {} announces only {} vertices; `--format table` reads a plain list of rows",
                      number, preamble.vertices));
    words.insert(words.begin(), name);
    if (words.size() < own || (words.size() - own) % step != 0) throw BadData("a size or weight is missing");
    if (vertices) rows.add(std::span(words).first(own));
    isolated += words.size() == own ? 1 : 0;
    for (size_t at = own; at < words.size(); at += step, ++ends) {
      check_index(words[at], preamble.vertices, "vertex");
      if (!vertices) rows.add(std::array{words[0], words[at], words[at + step - 1]});
    }
  };
  for (std::string_view line; !(line = blocks.first_line()).empty(); blocks.skip(line.size())) {
    split_words(line, words);
    try {
      if (words.empty() ? vertex < preamble.vertices : !words[0].starts_with('%')) add_vertex();
    } catch (const BadData& fault) {
      throw BadData(fault.what(), blocks.lines() + 1);
    }
  }
  if (ends != 2 * preamble.edges)
    throw BadData("this line " + wrong_count(2 * preamble.edges, ends, "neighbours, two for each edge"),
                  number);
  // Editors drop blank lines at the end, which are vertices without edges.
  if (vertex < preamble.vertices && own > 1)
    throw BadData("this line " + wrong_count(preamble.vertices, vertex, "vertices"), number);
  notify_of_isolated(reading, isolated + preamble.vertices - vertex);
  for (words.clear(); vertices && vertex < preamble.vertices; words.clear()) add_vertex();
  rows.flush();
}

}  // namespace gyre::io
