// Writes a seeded graph to standard output, one tab-separated edge a line. The same arguments give the same
// bytes on every machine, and the same graph whatever the ids and columns.
#include <cstdint>
#include <iostream>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr const char* kUsage = R"(usage: gyre_generate SHAPE SIZE DEGREE SEED IDS COLUMN...
  SHAPE   kronecker       2^SIZE vertices and DEGREE edges for each
          kronecker-path  the same, with a path of 744 vertices hanging off it
          grid            SIZE by SIZE vertices with row-major ids; DEGREE is ignored
          uniform         SIZE vertices and DEGREE edges for each
          hierarchy       SIZE vertices, each with up to DEGREE edges to earlier ones
  IDS     dense, sparse (63 bits) or symbols
  COLUMN  from, to, weight (1 to 255) or label (0 to 3))";

struct Edge {
  uint64_t from = 0;
  uint64_t to = 0;
};

using Edges = std::vector<Edge>;
using Random = std::mt19937_64;

/// Graph500's recursive matrix, with quadrant probabilities 0.57, 0.19, 0.19 and 0.05, and permuted ids.
Edges kronecker(uint64_t scale, uint64_t degree, Random& random) {
  std::vector<uint64_t> ids(uint64_t{1} << scale);
  std::iota(ids.begin(), ids.end(), 0);
  for (size_t size = ids.size(); size > 1; --size) std::swap(ids[size - 1], ids[random() % size]);
  Edges edges(ids.size() * degree);
  for (Edge& edge : edges) {
    for (uint64_t level = 0; level < scale; ++level) {
      const uint64_t percent = random() % 100;
      edge.from = (2 * edge.from) + (percent >= 76 ? 1 : 0);
      edge.to = (2 * edge.to) + ((percent >= 57 && percent < 76) || percent >= 95 ? 1 : 0);
    }
    edge = {ids[edge.from], ids[edge.to]};
  }
  return edges;
}

Edges kronecker_with_path(uint64_t scale, uint64_t degree, Random& random) {
  constexpr uint64_t kPathLength = 744;
  Edges edges = kronecker(scale, degree, random);
  uint64_t previous = edges.at(0).from;  // Almost every edge is in the giant component.
  for (uint64_t step = 0; step < kPathLength; ++step) {
    edges.push_back({previous, (uint64_t{1} << scale) + step});
    previous = edges.back().to;
  }
  return edges;
}

Edges grid(uint64_t side) {
  Edges edges;
  for (uint64_t vertex = 0; vertex < side * side; ++vertex) {
    if (vertex % side != side - 1) edges.push_back({vertex, vertex + 1});
    if (vertex / side != side - 1) edges.push_back({vertex, vertex + side});
  }
  return edges;
}

Edges uniform(uint64_t vertices, uint64_t degree, Random& random) {
  Edges edges(vertices * degree);
  for (Edge& edge : edges) edge = {random() % vertices, random() % vertices};
  return edges;
}

Edges hierarchy(uint64_t vertices, uint64_t degree, Random& random) {
  Edges edges;
  for (uint64_t vertex = 1; vertex < vertices; ++vertex) {
    for (uint64_t left = 1 + (random() % degree); left > 0; --left)
      edges.push_back({vertex, random() % vertex});
  }
  return edges;
}

Edges make_graph(const std::string& shape, uint64_t size, uint64_t degree, Random& random) {
  if (degree == 0) throw std::invalid_argument("DEGREE must be positive");
  if (shape.starts_with("kronecker") && size > 32) throw std::invalid_argument("the scale is at most 32");
  if (shape == "kronecker") return kronecker(size, degree, random);
  if (shape == "kronecker-path") return kronecker_with_path(size, degree, random);
  if (shape == "grid") return grid(size);
  if (shape == "uniform") return uniform(size, degree, random);
  if (shape == "hierarchy") return hierarchy(size, degree, random);
  throw std::invalid_argument("unknown shape " + shape);
}

std::string vertex_text(uint64_t vertex, const std::string& ids) {
  constexpr uint64_t kOdd = 0x9e37'79b9'7f4a'7c15;  // Multiplying by it is one-to-one.
  if (ids == "dense") return std::to_string(vertex);
  if (ids == "sparse") return std::to_string(vertex * kOdd & INT64_MAX);
  if (ids == "symbols") return "vertex/" + std::to_string(vertex);
  throw std::invalid_argument("unknown ids " + ids);
}

std::string field(const std::string& column, Edge edge, uint64_t noise, const std::string& ids) {
  if (column == "from") return vertex_text(edge.from, ids);
  if (column == "to") return vertex_text(edge.to, ids);
  if (column == "weight") return std::to_string(1 + (noise % 255));
  if (column == "label") return std::to_string(noise >> 62U);
  throw std::invalid_argument("unknown column " + column);
}

void generate(const std::vector<std::string>& words) {
  constexpr size_t kFirstColumn = 5;
  if (words.size() <= kFirstColumn) throw std::invalid_argument("too few arguments");
  Random random(std::stoull(words[3]));
  for (const Edge edge : make_graph(words[0], std::stoull(words[1]), std::stoull(words[2]), random)) {
    const uint64_t noise = random();
    for (size_t column = kFirstColumn; column < words.size(); ++column) {
      std::cout << field(words[column], edge, noise, words[4]) << (column + 1 < words.size() ? '\t' : '\n');
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    generate({argv + 1, argv + argc});
  } catch (const std::logic_error& error) {
    std::cerr << "error: " << error.what() << '\n' << kUsage << '\n';
    return 2;
  }
  return std::cout.flush() ? 0 : 1;
}
