"""The library's algorithms by their definitions, for small graphs. Each gives its rows in order of output."""
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

from tests.queries.harness import Rows

V = TypeVar("V", int, str)


class Graph(Generic[V]):
    def __init__(self, weighted: Iterable[tuple[V, V, float]], isolated: Iterable[V] = ()) -> None:
        self.weighted: list[tuple[V, V, float]] = sorted(set(weighted))
        self.edges: set[tuple[V, V]] = {(x, y) for x, y, _ in self.weighted}
        self.vertices: list[V] = sorted({v for edge in self.edges for v in edge}.union(isolated))
        self.links: set[tuple[V, V]] = {pair for x, y in self.edges if x != y for pair in ((x, y), (y, x))}

    def neighbours(self, vertex: V) -> list[V]:
        return [v for v in self.vertices if (vertex, v) in self.links]

    def hops(self, sources: Iterable[V], edges: set[tuple[V, V]]) -> dict[V, int]:
        found = dict.fromkeys(sources, 0)
        for depth in itertools.count():
            reached = {y: depth + 1 for x, y in edges if found.get(x) == depth and y not in found}
            if not reached:
                break
            found |= reached
        return found

    def predecessors(self, sources: Iterable[V], edges: set[tuple[V, V]]) -> Rows:
        hops = self.hops(sources, edges)
        return [(y, min(x for x in hops if (x, y) in edges and hops[x] == hops[y] - 1))
                for y in sorted(hops) if hops[y]]

    def degrees(self) -> Rows:
        return [(v, sum(y == v for _, y in self.edges), sum(x == v for x, _ in self.edges)) for v in self.vertices]

    def components(self) -> Rows:
        return [(v, min(self.hops([v], self.links))) for v in self.vertices]

    def strong_components(self) -> Rows:
        reach = {v: self.hops([v], self.edges) for v in self.vertices}
        return [(v, min(u for u in reach[v] if v in reach[u])) for v in self.vertices]

    def closure(self) -> Rows:
        return [(v, u) for v in self.vertices
                for u in sorted(self.hops([y for x, y in self.edges if x == v], self.edges))]

    def all_distances(self) -> Rows:
        return [(v, u, hops) for v in self.vertices for u, hops in sorted(self.hops([v], self.edges).items())]

    def closeness(self) -> Rows:
        distances = {v: list(self.hops([v], self.edges).values()) for v in self.vertices}
        return [(v, (len(each) - 1) ** 2 / (sum(each) * (len(self.vertices) - 1)) if sum(each) else 0.0)
                for v, each in distances.items()]

    def triangles(self) -> list[tuple[V, ...]]:
        return [corners for corners in itertools.combinations(self.vertices, 3)
                if self.links.issuperset(itertools.combinations(corners, 2))]

    def clustering(self, edges: set[tuple[V, V]]) -> Rows:
        pairs = {v: list(itertools.permutations(self.neighbours(v), 2)) for v in self.vertices}
        return [(v, len(edges.intersection(each)) / max(1, len(each))) for v, each in pairs.items()]

    def core(self, k: int) -> list[V]:
        members = self.vertices
        for _ in self.vertices:
            members = [v for v in members if sum((v, u) in self.links for u in members) >= k]
        return members

    def coreness(self) -> Rows:
        cores = list(itertools.takewhile(bool, map(self.core, itertools.count(1))))
        return [(v, sum(v in core for core in cores)) for v in self.vertices]

    def communities(self, iterations: int) -> Rows:
        labels = {v: v for v in self.vertices}
        for _ in range(iterations):
            votes = {v: Counter(labels[x if y == v else y] for x, y in self.edges if (x == v) != (y == v))
                     for v in self.vertices}
            labels = {v: max(sorted(each), key=each.__getitem__, default=v) for v, each in votes.items()}
        return labels.items()

    def page_rank(self, weighted: bool = False, preference: Mapping[V, float] | None = None) -> Rows:
        totals = [(x, y, sum(e[2] for e in self.weighted if e[:2] == (x, y)) if weighted else 1.0)
                  for x, y in self.edges]
        edges = [e for e in totals if e[2] > 0]
        out = {v: sum(w for x, _, w in edges if x == v) for v in self.vertices}
        wishes = dict.fromkeys(self.vertices, 1.0) if preference is None else preference
        restart = ranks = {v: wishes.get(v, 0) / sum(wishes.values()) for v in self.vertices}
        for _ in range(200):
            stranded = sum(rank for v, rank in ranks.items() if not out[v])
            following = {v: (0.15 + 0.85 * stranded) * restart[v] for v in self.vertices}
            for x, y, w in edges:
                following[y] += 0.85 * ranks[x] * w / out[x]
            ranks = following
        return ranks.items()

    def shortest_paths(self, sources: list[V]) -> dict[str, Rows]:
        """By Floyd and Warshall's algorithm, which the library does not use."""
        cost = {(x, y): 0.0 if x == y else math.inf for x in self.vertices for y in self.vertices}
        for x, y, w in self.weighted:
            cost[x, y] = min(cost[x, y], w)
        for via, x, y in itertools.product(self.vertices, repeat=3):
            cost[x, y] = min(cost[x, y], cost[x, via] + cost[via, y])
        reached = sorted(self.hops(sources, self.edges))
        unbounded = self.hops([v for v in reached if cost[v, v] < 0], self.edges)
        distance = {v: min(cost[s, v] for s in sources) for v in reached if v not in unbounded}
        cheapest = {(x, y) for x, y, w in self.weighted if x in distance and distance[x] + w == distance.get(y)}
        return {"distance": distance.items(), "negative_cycle": [(v,) for v in sorted(unbounded)],
                "predecessor": self.predecessors([s for s in sources if distance.get(s) == 0], cheapest)}

    def routes(self, sources: list[V]) -> Rows:
        paths = self.shortest_paths(sources)
        distance, previous = ({row[0]: row[1] for row in paths[name]} for name in ("distance", "predecessor"))
        rows: list[tuple[object, ...]] = []
        for target in sorted({y for _, y in self.edges if y in distance}):
            backwards: list[object] = [target]
            while backwards[-1] in previous:
                backwards.append(previous[backwards[-1]])
            rows += [(target, step, v, distance[v]) for step, v in enumerate(reversed(backwards))]
        return rows

    def earliest_arrivals(self, sources: list[V], duration: float) -> Rows:
        """An edge departs at its weight."""
        earliest = dict.fromkeys(sources, 0.0)
        for x, y, departure in sorted(self.weighted, key=lambda edge: edge[2]):
            if earliest.get(x, math.inf) <= departure:
                earliest.setdefault(y, departure + duration)
        return sorted(earliest.items())

    def betweenness(self, sources: Iterable[V], edges: set[tuple[V, V]], weight: float) -> Rows:
        hops = {v: self.hops([v], edges) for v in self.vertices}
        ways = {(v, v): 1 for v in self.vertices}
        for s in self.vertices:
            for t in sorted(hops[s], key=hops[s].__getitem__)[1:]:
                ways[s, t] = sum(ways[s, x] for x in hops[s] if (x, t) in edges and hops[s][x] < hops[s][t])
        return [(v, weight * math.fsum(ways[s, v] * ways[v, t] / ways[s, t] for s in sources if s != v and v in hops[s]
                                       for t in hops[v] if t != v and hops[s][v] + hops[v][t] == hops[s][t]))
                for v in self.vertices]

    def spanning_forest(self) -> Rows:
        """By Kruskal's algorithm."""
        forest: list[tuple[V, V, float]] = []
        tree = {v: v for v in self.vertices}
        for w, x, y in sorted((w, min(x, y), max(x, y)) for x, y, w in self.weighted):
            if tree[x] != tree[y]:
                forest.append((x, y, w))
                tree = {v: tree[x] if label == tree[y] else label for v, label in tree.items()}
        return sorted(forest)

    def similarities(self) -> Rows:
        near = {v: set(self.neighbours(v)) for v in self.vertices}
        return [(a, b, len(near[a] & near[b]) / len(near[a] | near[b]))
                for a, b in itertools.combinations(self.vertices, 2) if near[a] & near[b]]

    def forward_shares(self) -> dict[tuple[V, V], float]:
        """Over the edges that lead to a greater vertex."""
        shares: dict[tuple[V, V], float] = {}
        for start in self.vertices:
            reached = {start: 1.0}
            for x, y, w in self.weighted:
                if x < y and x in reached:
                    reached[y] = reached.get(y, 0) + reached[x] * w
            shares |= {(start, v): reached[v] for v in sorted(reached)[1:]}
        return shares

    def layers(self) -> Rows:
        layer: dict[V, int] = {}
        for depth in range(len(self.vertices)):
            layer |= {v: depth for v in self.vertices
                      if v not in layer and all(x in layer for x, y in self.edges if y == v)}
        return sorted(layer.items())
