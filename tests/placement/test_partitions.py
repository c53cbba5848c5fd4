"""Runs programs on several partitions, and checks their answers and the rows that they move."""
import json
import os
import subprocess
import tempfile
from pathlib import Path
from random import Random
from typing import Any

from tests.queries.harness import ROOT, ProgramTest

HERE = Path(__file__).parent
QUERIES = ROOT / "queries"
PARTIAL = "is computed in each partition"

Edges = list[tuple[int, int]]


def random_edges(vertices: int, edges: int) -> Edges:
    random = Random(vertices)
    return sorted({(random.randrange(vertices), random.randrange(vertices)) for _ in range(edges)})


DENSE = random_edges(150, 6000)
SPARSE = random_edges(3000, 4500)


class PartitionsTest(ProgramTest):
    def profile(self, program: Path, edges: Edges, partitions: int, *options: str) -> Any:
        """Of a run that gives the same answer as on one partition."""
        expected = self.run_program(program, *options, facts={"edge": edges}).relations
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "profile.json"
            got = self.run_program(program, "--partitions", str(partitions), "--profile", str(path), *options,
                                   facts={"edge": edges}).relations
            profile = json.loads(path.read_text(encoding="utf-8"))
        self.assertEqual(got.keys(), expected.keys())
        for name, rows in expected.items():
            self.assert_rows(got[name], [[float(field) for field in row] for row in rows], tolerance=1e-9)
        return profile

    def moved_by_superstep(self, *arguments: Any) -> list[int]:
        return [step["rows_moved"] for step in self.profile(*arguments)["loops"][-1]["supersteps"]]

    def explain(self, program: Path, edges: Edges, partitions: int) -> str:
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "edge.facts").write_text("".join(f"{a}\t{b}\n" for a, b in edges), encoding="utf-8")
            command = [os.environ["GYRE"], "explain", str(program), "-F", folder, "--partitions", str(partitions)]
            return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    def test_pagerank_broadcasts_a_small_rank_vector(self) -> None:
        program = QUERIES / "pagerank.dl"
        self.assertNotIn(PARTIAL, self.explain(program, DENSE, 4))
        shares = len({source for source, _ in DENSE})
        self.assertEqual(self.moved_by_superstep(program, DENSE, 4, "-p", "iterations=4"), [3 * shares] * 4)

    def test_pagerank_exchanges_partial_sums_of_a_large_one(self) -> None:
        program = QUERIES / "pagerank.dl"
        self.assertIn(PARTIAL, self.explain(program, SPARSE, 8))
        moved = self.moved_by_superstep(program, SPARSE, 8, "-p", "iterations=4")
        self.assertEqual(moved, [moved[0]] * 4)
        self.assertTrue(0 < moved[0] < len(SPARSE), moved)

    def test_without_the_property_pass_edges_move_in_each_superstep(self) -> None:
        arguments = (QUERIES / "pagerank.dl", DENSE, 4, "-p", "iterations=3")
        self.assertGreater(min(self.moved_by_superstep(*arguments, "--no-property-pass")), len(DENSE) / 2)
        self.assertLess(max(self.moved_by_superstep(*arguments)), len(DENSE) / 10)

    def test_components_move_what_the_working_set_derives(self) -> None:
        path = [(vertex, vertex + 1) for vertex in range(60)]
        loop = self.profile(QUERIES / "connected_components.dl", path, 3, "--iteration", "incremental")["loops"][-1]
        self.assertGreater(sum(step["rows_moved"] for step in loop["supersteps"]), 0)
        for step in loop["supersteps"]:
            self.assertLessEqual(step["rows_moved"], 2 * step["working_set"])

    def test_microsteps_run_between_exchanges(self) -> None:
        profile = self.profile(QUERIES / "connected_components.dl", SPARSE, 3, "--iteration", "microstep")
        self.assertEqual(profile["loops"][-1]["strategy"], "microstep")
        self.assertGreater(profile["loops"][-1]["supersteps"][0]["rows_moved"], 0)

    def test_partial_counts_and_minima(self) -> None:
        self.assertEqual(self.explain(HERE / "aggregates.dl", SPARSE, 8).count(PARTIAL), 2)
        self.profile(HERE / "aggregates.dl", SPARSE, 8)

    def test_a_copy_of_an_updated_state_follows_the_updates(self) -> None:
        self.assertIn("from the rows that change", self.explain(HERE / "updates.dl", DENSE, 3))
        moved = self.moved_by_superstep(HERE / "updates.dl", DENSE, 3)
        self.assertEqual(moved[-1], 0)
