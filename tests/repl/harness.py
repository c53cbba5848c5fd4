"""Runs `gyre repl` with its statements from a pipe."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.queries.harness import PATIENCE_SECONDS

CLOSURE = """.decl edge(from: number, to: number)
.decl path(from: number, to: number)
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z).
"""


def gyre(folder: Path, *words: str, text: str = "", patience: float = PATIENCE_SECONDS) \
        -> subprocess.CompletedProcess[str]:
    return subprocess.run([os.environ["GYRE"], *words], input=text, cwd=folder, capture_output=True,
                          encoding="utf-8", timeout=patience)


class FolderTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")
