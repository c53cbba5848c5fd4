"""Runs `gyre repl` with its statements from a pipe."""
import os
import re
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


class ConversationTest(FolderTest):
    def converse(self, text: str, *options: str, errors: tuple[str, ...] = ()) -> str:
        process = gyre(self.folder, "repl", *options, text=text)
        self.assertEqual(process.returncode, 1 if errors else 0, process.stderr)
        messages = re.findall("error: (.*)", process.stderr)
        self.assertEqual(len(messages), len(errors), process.stderr)
        for message, expected in zip(messages, errors):
            self.assertIn(expected, message)
        return process.stdout
