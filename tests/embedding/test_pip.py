"""Uses what pip has installed in the environment $GYRE_PREFIX. `./dev check-install` runs this."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.queries.harness import ROOT


class PipTest(unittest.TestCase):
    def setUp(self) -> None:
        self.prefix = Path(os.environ["GYRE_PREFIX"])
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "edge.facts").write_text("1\t2\n2\t1\n7\t8\n8\t7\n")

    def output(self, *words: str | Path) -> str:
        process = subprocess.run(words, cwd=self.folder, env={"PATH": f"{self.prefix}/bin:/usr/bin:/bin"},
                                 capture_output=True, text=True)
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        return process.stdout

    def test_the_example_of_the_readme(self) -> None:
        blocks = re.findall(r"(?ms)^```\w+ ?([\w.]*)\n(.*?)^```$", (ROOT / "README.md").read_text())
        for name, text in blocks:
            if name:
                (self.folder / name).write_text(text)
        example, = (text for _, text in blocks if "import gyre" in text)
        self.assertIn("label", self.output("python", "-c", example))

    def test_headline_queries(self) -> None:
        queries = self.prefix / "share/gyre/queries"
        self.assertEqual(self.output("gyre", queries / "connected_components.dl", "--output", "component=-"),
                         "1\t1\n2\t1\n7\t7\n8\t7\n")
        ranks = self.output("gyre", queries / "pagerank.dl", "--output", "rank=-").split()[1::2]
        self.assertEqual([round(float(rank), 9) for rank in ranks], [0.25] * 4)

    def test_parquet_and_a_compiled_library(self) -> None:
        program = ".decl edge(from: number, to: number) .input edge .output edge"
        (self.folder / "p.dl").write_text(program)
        self.output("gyre", "p.dl", "--output", "edge=edge.parquet")
        script = f"import gyre\nfor edges in gyre.instance({program!r}), gyre.compile({program!r}).instance():\n" \
            " edges.insert_file('edge', 'edge.parquet'); edges.run(); print(edges.size('edge'))"
        self.assertEqual(self.output("python", "-c", script), "4\n4\n")
