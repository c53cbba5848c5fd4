"""The graph library against independent implementations."""
from collections.abc import Callable
from random import Random

from tests.queries.algorithms import Graph, V
from tests.queries.harness import ROOT, ProgramTest, Rows

Edges = list[tuple[int, int, float]]


def random_edges(seed: int, vertices: int, count: int, least_weight: int) -> Edges:
    """The weights are quarters, so that sums of them are exact."""
    random = Random(seed)
    return [(random.randrange(vertices), random.randrange(vertices), random.randint(least_weight, 20) / 4)
            for _ in range(count)]


# Each graph's edges and further vertices. Searches start at 0 and 1, where these exist.
GRAPHS: dict[str, tuple[Edges, list[int]]] = {
    "empty": ([], []),
    "one vertex": ([], [0]),
    "only isolated vertices": ([], [0, 1, -7]),
    "self loops": ([(0, 0, 1), (0, 2, 1), (2, 2, 0), (3, 3, 2)], [9]),
    "repeated and parallel edges": ([(0, 2, 3), (0, 2, 3), (0, 2, 1), (2, 0, 1), (2, 3, 1), (3, 0, 5)] * 2, [0]),
    "a cycle of zero weight": ([(0, 9, 1), (9, 3, 0), (3, 2, 0), (2, 3, 0), (2, 9, 0)], []),
    "a long path": ([(v, v + 1, 1) for v in range(30)], []),
    "a chain of cycles": ([(v, w, 1) for v in range(24) for w in (v + 1, v - 2)[:1 + (v % 3 == 2)]], []),
    "a clique": ([(v, w, 1) for v in range(6) for w in range(v)], [40]),
    "huge ids": ([(0, 2**63 - 1, 1), (2**63 - 1, -2**63, 2), (-2**63, 0, 0.5)], [2**40]),
    "negative weights": ([(0, 2, 5), (0, 3, 1), (2, 3, -4.5), (3, 4, 1), (4, 1, -9), (4, 2, 3.5)], []),
    "a negative cycle": ([(0, 2, 1), (2, 3, 1), (3, 4, -3), (4, 3, 2), (4, 5, 1), (0, 6, 1), (7, 7, -1)], []),
    "a negative self loop": ([(0, 0, -1)], []),
    "sparse": (random_edges(1, 30, 40, 0), [50, 51]),
    "medium": (random_edges(2, 25, 60, 1), []),
    "dense": (random_edges(3, 16, 110, 0), []),
    "some negative weights": (random_edges(4, 25, 45, -3), []),
    "many negative weights": (random_edges(5, 20, 35, -20), []),
}


def expected_relations(graph: Graph[V], preference: dict[V, float]) -> dict[str, Rows]:
    sources = list(preference)
    triangles = graph.triangles()
    paths = graph.shortest_paths(sources)
    shares = graph.forward_shares()
    return {
        "degrees.degree": graph.degrees(),
        "weak.component": graph.components(),
        "strong.component": graph.strong_components(),
        "cores.coreness": graph.coreness(),
        "cores.member": [(v,) for v in graph.core(3)],
        "labels.community": graph.communities(3),
        "plain.rank": graph.page_rank(),
        "personal.rank": graph.page_rank(preference=preference),
        "weighted.rank": graph.page_rank(weighted=True),
        "closure.path": graph.closure(),
        "search.distance": sorted(graph.hops(sources, graph.edges).items()),
        "search.predecessor": graph.predecessors(sources, graph.edges),
        "pairs.distance": graph.all_distances(),
        "centrality.closeness": graph.closeness(),
        "triangles.triangle": triangles,
        "triangles.total": [(len(triangles),)],
        "triangles.around": [(v, sum(v in corners for corners in triangles)) for v in graph.vertices],
        "undirected.coefficient": graph.clustering(graph.links),
        "directed.coefficient": graph.clustering(graph.edges),
        "between.betweenness": graph.betweenness(graph.vertices, graph.edges, 1),
        "sampled.betweenness": graph.betweenness(sources, graph.links, 0.5),
        "spanning.forest": graph.spanning_forest(),
        "alike.similarity": graph.similarities(),
        "levels.level": graph.layers(),
        "levels.cyclic": [(v,) for v in graph.vertices if all(v != row[0] for row in graph.layers())],
        "trip.route": graph.routes(sources),
        "timed.earliest": graph.earliest_arrivals(sources, 0.25),
        "bill.share": [(x, y, weight) for (x, y), weight in shares.items()],
        "bill.total": [(v, 1.0 + sum(weight for (x, _), weight in shares.items() if x == v)) for v in graph.vertices],
        "whole_paths.distance": [(v, int(4 * float(str(cost)))) for v, cost in paths["distance"]],
        **{f"paths.{name}": rows for name, rows in paths.items()},
    }


class LibraryTest(ProgramTest):
    def check_graphs(self, rename: Callable[[int], V], *options: str) -> None:
        for title, (edges, isolated) in GRAPHS.items():
            rows = [(rename(x), rename(y), float(w)) for x, y, w in edges]
            graph = Graph(rows, map(rename, isolated))
            preference = {rename(v): 1.0 + 2 * v for v in (0, 1) if rename(v) in graph.vertices}
            facts: dict[str, Rows] = {"edge": rows, "vertex": [(rename(v),) for v in isolated],
                                      "source": preference.items()}
            results = self.run_program(ROOT / "tests/queries/library.dl", *options, facts=facts)
            self.assertEqual(results.messages, "")
            for relation, expected in expected_relations(graph, preference).items():
                with self.subTest(graph=title, relation=relation):
                    self.assert_rows(results.relations[relation], expected)

    def test_numbered_vertices(self) -> None:
        self.check_graphs(int)

    def test_named_vertices(self) -> None:
        self.check_graphs(lambda number: f"no. {number}", "-M", "NAMED_VERTICES")
