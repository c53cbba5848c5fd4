// Plain hand-written graph algorithms, as yardsticks for speed and as independent answers.
//
// usage: gyre_baseline components|pagerank|farness|shortest-paths THREADS EDGE_FILE OUTPUT_FILE
//
// The edge file has small numbers for vertices, and a third column of weights for shortest-paths alone.
// The time of the algorithm, without reading and writing, goes to standard output.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <iostream>
#include <numeric>
#include <queue>
#include <span>
#include <string>
#include <vector>

namespace {

using Vertex = uint32_t;

struct Edge {
  Vertex from = 0;
  Vertex to = 0;
  uint32_t weight = 0;
  friend auto operator<=>(const Edge&, const Edge&) = default;
};

/// Adjacency arrays without repeated edges.
struct Graph {
  std::vector<size_t> starts;
  std::vector<Vertex> targets;
  std::vector<uint32_t> weights;
  std::vector<Vertex> vertices;  ///< Those that some edge has.

  [[nodiscard]] size_t size() const { return starts.size() - 1; }
  [[nodiscard]] std::span<const Vertex> neighbours(Vertex vertex) const {
    return {targets.data() + starts[vertex], targets.data() + starts[vertex + 1]};
  }
};

Graph read_graph(std::istream& file, bool weighted, bool undirected) {
  std::vector<Edge> edges;
  std::vector<bool> present;
  for (Edge edge; file >> edge.from >> edge.to && (!weighted || file >> edge.weight);) {
    edges.push_back(edge);
    if (undirected) edges.push_back({edge.to, edge.from, edge.weight});
    present.resize(std::max({present.size(), size_t{edge.from} + 1, size_t{edge.to} + 1}));
    present[edge.from] = present[edge.to] = true;
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  Graph graph{.starts = std::vector<size_t>(present.size() + 1)};
  for (const Edge& edge : edges) {
    ++graph.starts[edge.from + 1];
    graph.targets.push_back(edge.to);
    graph.weights.push_back(edge.weight);
  }
  std::partial_sum(graph.starts.begin(), graph.starts.end(), graph.starts.begin());
  for (Vertex vertex = 0; vertex < present.size(); ++vertex) {
    if (present[vertex]) graph.vertices.push_back(vertex);
  }
  return graph;
}

/// In every superstep, every vertex takes the least label among its own and its neighbours'.
std::vector<Vertex> bulk_components(const Graph& graph) {
  std::vector<Vertex> labels(graph.size());
  std::iota(labels.begin(), labels.end(), 0);
  std::vector<Vertex> next = labels;
  for (std::atomic<bool> changed = true; changed.exchange(false); labels.swap(next)) {
    tbb::parallel_for(tbb::blocked_range<Vertex>(0, graph.size(), 1024),
                      [&](tbb::blocked_range<Vertex> range) {
                        bool any = false;
                        for (Vertex vertex = range.begin(); vertex != range.end(); ++vertex) {
                          Vertex least = labels[vertex];
                          for (const Vertex neighbour : graph.neighbours(vertex))
                            least = std::min(least, labels[neighbour]);
                          any |= least != labels[vertex];
                          next[vertex] = least;
                        }
                        if (any) changed = true;
                      });
  }
  return labels;
}

std::vector<double> page_rank(const Graph& graph) {
  constexpr int kIterations = 20;
  constexpr double kDamping = 0.85;
  const auto count = static_cast<double>(graph.vertices.size());
  std::vector<double> ranks(graph.size(), 1 / count);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    std::vector<double> inflow(graph.size());
    double stranded = 0;
    for (const Vertex vertex : graph.vertices) {
      const std::span<const Vertex> targets = graph.neighbours(vertex);
      if (targets.empty()) stranded += ranks[vertex];
      for (const Vertex target : targets)
        inflow[target] += ranks[vertex] / static_cast<double>(targets.size());
    }
    for (const Vertex vertex : graph.vertices) {
      ranks[vertex] = ((1 - kDamping) / count) + (kDamping * (inflow[vertex] + (stranded / count)));
    }
  }
  return ranks;
}

/// One breadth-first search from each vertex, on one thread: how many it reaches, and their total distance.
std::vector<std::string> farness(const Graph& graph) {
  std::vector<std::string> results(graph.size());
  std::vector<int32_t> hops;
  std::vector<Vertex> queue;
  for (const Vertex source : graph.vertices) {
    hops.assign(graph.size(), -1);
    hops[source] = 0;
    queue.assign(1, source);
    int64_t total = 0;
    for (size_t head = 0; head < queue.size(); ++head) {
      const Vertex vertex = queue[head];
      total += hops[vertex];
      for (const Vertex neighbour : graph.neighbours(vertex)) {
        if (hops[neighbour] >= 0) continue;
        hops[neighbour] = hops[vertex] + 1;
        queue.push_back(neighbour);
      }
    }
    results[source] = std::to_string(queue.size()) + '\t' + std::to_string(total);
  }
  return results;
}

/// Dijkstra's algorithm from vertex 0. Drops from the graph's vertices those that it does not reach.
std::vector<int64_t> shortest_paths(Graph& graph) {
  std::vector<int64_t> costs(graph.size(), INT64_MAX);
  using Entry = std::pair<int64_t, Vertex>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  for (queue.emplace(costs.at(0) = 0, 0); !queue.empty();) {
    const auto [cost, vertex] = queue.top();
    queue.pop();
    if (cost != costs[vertex]) continue;
    for (size_t edge = graph.starts[vertex]; edge != graph.starts[vertex + 1]; ++edge) {
      const Vertex target = graph.targets[edge];
      if (cost + graph.weights[edge] < costs[target])
        queue.emplace(costs[target] = cost + graph.weights[edge], target);
    }
  }
  std::erase_if(graph.vertices, [&](Vertex vertex) { return costs[vertex] == INT64_MAX; });
  return costs;
}

template <class Algorithm>
int run(Graph&& graph, Algorithm algorithm, const std::string& path) {
  const auto start = std::chrono::steady_clock::now();
  const auto values = algorithm(graph);
  std::cout << "loop seconds: "
            << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
  std::ofstream file(path);
  file.precision(17);
  for (const Vertex vertex : graph.vertices) file << vertex << '\t' << values[vertex] << '\n';
  return file.flush() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (std::ifstream file(words.size() == 4 ? words[2] : ""); file) {
    const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, std::stoul(words[1]));
    if (words[0] == "components") return run(read_graph(file, false, true), bulk_components, words[3]);
    if (words[0] == "pagerank") return run(read_graph(file, false, false), page_rank, words[3]);
    if (words[0] == "farness") return run(read_graph(file, false, true), farness, words[3]);
    if (words[0] == "shortest-paths") return run(read_graph(file, true, true), shortest_paths, words[3]);
  }
  std::cerr
      << "usage: gyre_baseline components|pagerank|farness|shortest-paths THREADS EDGE_FILE OUTPUT_FILE\n";
  return 2;
}
