#pragma once

#include <cstdint>
#include <vector>

namespace gyre::check {

/// For each node, the nodes that it depends on.
using Graph = std::vector<std::vector<uint32_t>>;

struct Condensation {
  /// The strongly connected components, each after those that it depends on. Their nodes are in rising order.
  std::vector<std::vector<uint32_t>> components;
  std::vector<uint32_t> component_of;
  std::vector<bool> cyclic;  ///< For each node.
};

Condensation condense(const Graph& graph);

/// The nodes of a shortest path, with both ends. There must be one.
std::vector<uint32_t> shortest_path(const Graph& graph, uint32_t from, uint32_t to);

}  // namespace gyre::check
