"""Each program in queries/, on the sample graph."""
from collections.abc import Callable

from tests.queries.algorithms import Graph, V
from tests.queries.harness import ROOT, ProgramTest, Rows, read_rows

QUERIES = ROOT / "queries"
WEIGHTED = {"weighted_pagerank", "shortest_paths"}
WITH_SOURCE = {"personalized_pagerank", "breadth_first_search", "shortest_paths"}


def sample_graph(rename: Callable[[str], V]) -> Graph[V]:
    return Graph((rename(x), rename(y), float(w)) for x, y, w in read_rows(QUERIES / "data/weighted_edges.txt")[1:])


def expected_outputs(graph: Graph[V], source: V) -> dict[str, dict[str, Rows]]:
    return {
        "all_pairs_distances": {"pairs.distance": graph.all_distances()},
        "betweenness": {"centrality.betweenness": graph.betweenness(graph.vertices, graph.edges, 1)},
        "breadth_first_search": {"search.distance": sorted(graph.hops([source], graph.edges).items()),
                                 "search.predecessor": graph.predecessors([source], graph.edges)},
        "closeness": {"centrality.closeness": graph.closeness()},
        "connected_components": {"component": graph.components()},
        "degrees": {"degrees.degree": graph.degrees()},
        "k_core": {"cores.coreness": graph.coreness(), "cores.member": [(v,) for v in graph.core(2)]},
        "label_propagation": {"labels.community": graph.communities(10)},
        "local_clustering": {"clustering.coefficient": graph.clustering(graph.links)},
        "pagerank": {"rank": graph.page_rank()},
        "personalized_pagerank": {"walk.rank": graph.page_rank(preference={source: 1})},
        "pregel_layers": {"layer": graph.layers()},
        "random_walks": {"score": [(start, vertex, score) for start in sorted(graph.vertices)
                                   for vertex, score in graph.page_rank(preference={start: 1})
                                   if vertex in graph.hops([start], graph.edges)]},
        "shortest_paths": {f"paths.{name}": rows for name, rows in graph.shortest_paths([source]).items()},
        "strongly_connected_components": {"strong.component": graph.strong_components()},
        "transitive_closure": {"closure.path": graph.closure()},
        "triangles": {"triangles.total": [(len(graph.triangles()),)]},
        "weighted_pagerank": {"walk.rank": graph.page_rank(weighted=True)},
    }


class QueriesTest(ProgramTest):
    def check_queries(self, rename: Callable[[str], V], *options: str) -> None:
        graph = sample_graph(rename)
        outputs = expected_outputs(graph, rename("1"))
        self.assertEqual({path.stem for path in QUERIES.glob("*.dl")}, set(outputs) | {"points_to", "vertex"})
        for query, expected in outputs.items():
            with self.subTest(query=query):
                source = ["-p", f"source={rename('1')}"] if query in WITH_SOURCE else []
                edges: Rows = graph.weighted if query in WEIGHTED else graph.edges
                results = self.run_program(QUERIES / f"{query}.dl", *options, *source, facts={"edge": edges})
                self.assertEqual(results.messages, "")
                self.assertEqual(results.relations.keys(), expected.keys())
                for relation, rows in expected.items():
                    self.assert_rows(results.relations[relation], rows)

    def test_numbered_vertices(self) -> None:
        self.check_queries(int)

    def test_named_vertices(self) -> None:
        self.check_queries(lambda number: f"Zoë {number}", "-M", "NAMED_VERTICES")

    def test_points_to(self) -> None:
        relations = self.run_program(QUERIES / "points_to.dl", "-F", "data/points_to").relations
        self.assert_rows(relations["points_to"], ["pa", "qb", "ra", "sb", "tb", "tc"])
        self.assert_rows(relations["holds"], ["ab"])
