#include "compiler/check/graph.h"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>

namespace gyre::check {

Condensation condense(const Graph& graph) {
  if (graph.empty()) return {};
  std::vector<std::pair<size_t, size_t>> edges;
  for (size_t node = 0; node < graph.size(); ++node) {
    for (const uint32_t target : graph[node]) edges.emplace_back(node, target);
  }
  const boost::compressed_sparse_row_graph<> rows(boost::edges_are_sorted, edges.begin(), edges.end(),
                                                  graph.size());

  // Tarjan's algorithm, with a stack of its own. It numbers a component after all that it reaches.
  Condensation result{{}, std::vector<uint32_t>(graph.size()), std::vector<bool>(graph.size())};
  result.components.resize(boost::strong_components(
      rows, boost::make_iterator_property_map(result.component_of.begin(), get(boost::vertex_index, rows))));
  for (uint32_t node = 0; node < graph.size(); ++node)
    result.components[result.component_of[node]].push_back(node);
  for (const auto& [from, to] : edges) {
    if (result.component_of[from] == result.component_of[to]) result.cyclic[from] = true;
  }
  return result;
}

std::vector<uint32_t> shortest_path(const Graph& graph, uint32_t from, uint32_t to) {
  constexpr uint32_t kUnseen = UINT32_MAX;
  std::vector<uint32_t> previous(graph.size(), kUnseen);
  std::vector<uint32_t> queue{from};
  previous[from] = from;
  for (size_t next = 0; previous[to] == kUnseen; ++next) {
    const uint32_t node = queue.at(next);
    for (const uint32_t target : graph[node]) {
      if (previous[target] != kUnseen) continue;
      previous[target] = node;
      queue.push_back(target);
    }
  }
  std::vector<uint32_t> path{to};
  while (path.back() != from) path.push_back(previous[path.back()]);
  std::ranges::reverse(path);
  return path;
}

}  // namespace gyre::check
