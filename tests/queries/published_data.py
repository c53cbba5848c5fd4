"""Answers on data that others published. It is not in the repository: $GYRE_SHARED names its folder."""
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.queries.harness import ROOT, ProgramTest, Results, Rows

QUERIES = ROOT / "queries"


@dataclass(frozen=True)
class Known:
    """As igraph 1.0 computes them."""
    vertices: int
    edges: int
    components: int
    largest: int
    triangles: int
    top_vertex: str
    top_rank: float


GRAPHS = {
    "Wiki-Vote.txt": Known(7115, 103689, 24, 7066, 608389, "4037", 0.0046071735),
    "p2p-Gnutella08.txt": Known(6301, 20777, 2, 6299, 2383, "367", 0.0023879093),
    "CA-GrQc.txt": Known(5242, 28980, 355, 4158, 48260, "14265", 0.0014427588),
    "facebook_combined.txt.gz": Known(4039, 88234, 1, 4039, 1612010, "1911", 0.0094184809),
    "soc-Slashdot0902.txt.gz": Known(82168, 948464, 1, 82168, 602592, "2494", 0.0021199213),
    "usroads.mtx": Known(129164, 330870, 56, 126146, 4237, "58611", 0.000017808461),
    "marvel-bimodal-edges.csv": Known(19090, 96104, 22, 19029, 0, "MX '01", 0.00097176853),
}
FURTHER_OPTIONS = {"marvel-bimodal-edges.csv": ["-M", "NAMED_VERTICES", "--header", "--columns", "edge=1,2"]}

GRAPHALYTICS = {"BFS": "hops", "CDLP": "cdlp.community", "LCC": "lcc.coefficient", "PR": "pr.rank",
                "SSSP": "cost", "WCC": "wcc.component"}


def shared(path: str) -> Path:
    return Path(os.environ["GYRE_SHARED"]).resolve() / path


def words(path: str) -> list[list[str]]:
    return [line.split() for line in shared(path).read_text().splitlines()]


class PublishedDataTest(ProgramTest):
    def on_graph(self, query: str, graph: str) -> Results:
        return self.run_program(QUERIES / f"{query}.dl", "-i", f"edge={shared('graphs') / graph}",
                                *FURTHER_OPTIONS.get(graph, []))

    def test_components(self) -> None:
        for graph, known in GRAPHS.items():
            with self.subTest(graph=graph):
                rows = self.on_graph("connected_components", graph).relations["component"]
                sizes = Counter(label for _, label in rows)
                self.assertEqual((len(rows), len(sizes), max(sizes.values())),
                                 (known.vertices, known.components, known.largest))

    def test_page_rank(self) -> None:
        for graph, known in GRAPHS.items():
            with self.subTest(graph=graph):
                rows = self.on_graph("pagerank", graph).relations["rank"]
                self.assertAlmostEqual(sum(float(score) for _, score in rows), 1)
                self.assert_rows([max(rows, key=lambda row: float(row[1]))], [(known.top_vertex, known.top_rank)])

    def test_edges_and_triangles(self) -> None:
        for graph, known in GRAPHS.items():
            with self.subTest(graph=graph):
                degrees = self.on_graph("degrees", graph).relations["degrees.degree"]
                self.assertEqual(sum(int(row[1]) for row in degrees), known.edges)
                self.assert_rows(self.on_graph("triangles", graph).relations["triangles.total"], [(known.triangles,)])

    def test_farness(self) -> None:
        rows = self.on_graph("workloads/farness", "p2p-Gnutella08.txt").relations["farness"]
        self.assertEqual([sum(int(row[column]) for row in rows) for column in (1, 2)], [39677405, 184192610])

    def test_graph_workloads(self) -> None:
        """The sizes here and below are Soufflé 2.5's."""
        self.assertEqual(self.on_graph("workloads/closure", "Wiki-Vote.txt").printed, "path\t11947132\n")
        self.assertEqual(self.on_graph("workloads/same_generation", "p2p-Gnutella08.txt").printed, "peer\t36347380\n")
        self.assertEqual(re.findall(r"\d+", self.on_graph("workloads/triangles", "Wiki-Vote.txt").printed), ["608389"])

    def test_program_analyses(self) -> None:
        for query, facts, sizes in [
            ("value_alias", "httpd", ["flow\t303801", "memory_alias\t1515902", "value_alias\t5003241"]),
            ("points_to", "hmmer", ["holds\t12796", "points_to\t697565"]),
        ]:
            results = self.run_program(QUERIES / f"workloads/{query}.dl", "-F", str(shared(f"workloads/{facts}")))
            self.assertEqual(sorted(results.printed.splitlines()), sizes)

    def test_graphalytics(self) -> None:
        for kind, source in (("directed", 1), ("undirected", 2)):
            stem = f"graphalytics/example-{kind}"
            edges = words(f"{stem}.e")
            edges += [[y, x, w] for x, y, w in edges if kind == "undirected"]
            results = self.run_program(ROOT / "tests/queries/graphalytics.dl", "-p", f"source={source}",
                                       facts={"edge": edges, "vertex": words(f"{stem}.v")})
            for algorithm, relation in GRAPHALYTICS.items():
                with self.subTest(graph=kind, algorithm=algorithm):
                    expected: Rows = [(v, value if value.isdigit() else float(value))
                                      for v, value in words(f"{stem}-{algorithm}")]
                    self.assert_rows(results.relations[relation], expected, tolerance=1e-4)
