"""Runs the examples in the documentation. docs/development.md says how to mark them."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.queries.harness import PATIENCE_SECONDS, ROOT

FENCE = re.compile(r"^```(\w+) ([\w.]+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def normalized(text: str) -> list[list[str]]:
    """Without regard to the width of gaps, or to a float's digits beyond the sixth decimal place."""
    text = re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.6f}", text)
    return [line.split() for line in text.splitlines() if line.strip()]


class DocumentsTest(unittest.TestCase):
    def check_page(self, page: Path, folder: Path) -> int:
        (folder / "queries").symlink_to(ROOT / "queries")
        path = os.pathsep.join([str(Path(os.environ["GYRE"]).parent), os.environ["PATH"]])
        commands = 0
        for language, name, text in FENCE.findall(page.read_text(encoding="utf-8")):
            if language != "console":
                (folder / name).write_text(text, encoding="utf-8")
                continue
            for command, expected in COMMAND.findall(text):
                commands += 1
                process = subprocess.run(["bash", "-c", command], cwd=folder, env=os.environ | {"PATH": path},
                                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                                         stdin=subprocess.DEVNULL, timeout=PATIENCE_SECONDS)
                with self.subTest(page=page.name, command=command):
                    self.assertEqual(normalized(process.stdout), normalized(expected), "\n" + process.stdout)
        return commands

    def test_examples(self) -> None:
        commands = 0
        for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
            with tempfile.TemporaryDirectory() as folder:
                commands += self.check_page(page, Path(folder))
        self.assertGreater(commands, 0)
