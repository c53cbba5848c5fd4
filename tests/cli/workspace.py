"""A folder of its own for each test, in which `gyre` runs."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.queries.harness import PATIENCE_SECONDS

CLOSURE = """
.decl edge(from: number, to: number)
.input edge
.decl path(from: number, to: number)
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), path(y, z).
.output path
"""


class WorkspaceTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.binary = os.path.abspath(os.environ["GYRE"])

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_bytes(text.encode())

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")

    def names(self) -> set[str]:
        return {path.name for path in self.folder.iterdir()}

    def write_chain(self, edges: int) -> None:
        self.write("edge.facts", "".join(f"{vertex}\t{vertex + 1}\n" for vertex in range(edges)))

    def gyre(self, *words: str, status: int = 0, piped: str = "") -> subprocess.CompletedProcess[str]:
        process = subprocess.run([self.binary, *words], cwd=self.folder, input=piped, capture_output=True,
                                 encoding="utf-8", timeout=PATIENCE_SECONDS)
        self.assertEqual(process.returncode, status, process.stderr)
        return process
