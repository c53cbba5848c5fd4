"""Runs the documentation's examples and follows its links. docs/internals/development.md says how to mark examples."""
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.queries.harness import PATIENCE_SECONDS, ROOT

FENCE = re.compile(r"^```(\w+) ([\w.]+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
ANY_FENCE = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def normalized(text: str) -> list[list[str]]:
    """Without regard to the width of gaps, or to a float's digits beyond the sixth decimal place."""
    text = re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.6f}", text)
    return [line.split() for line in text.splitlines() if line.strip()]


def prose(page: Path) -> str:
    return ANY_FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> list[str]:
    """As GitHub makes them from the headings: without punctuation, and numbered where they repeat."""
    names = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in HEADING.findall(prose(page))]
    return [f"{name}-{earlier}" if (earlier := names[:index].count(name)) else name for index, name in enumerate(names)]


class DocumentsTest(unittest.TestCase):
    def check_page(self, page: Path, folder: Path) -> int:
        (folder / "queries").symlink_to(ROOT / "queries")
        path = os.pathsep.join([os.path.dirname(os.environ["GYRE"]), os.path.dirname(sys.executable),
                                os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT / "python")}
        commands = 0
        for language, name, text in FENCE.findall(page.read_text(encoding="utf-8")):
            if language != "console":
                (folder / name).write_text(text, encoding="utf-8")
                continue
            for command, expected in COMMAND.findall(text):
                # A sanitized library loads only into a sanitized program.
                if command.startswith("python") and os.environ.get("GYRE_SANITIZE"):
                    continue
                commands += 1
                process = subprocess.run(["bash", "-c", command], cwd=folder, env=environment,
                                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                                         stdin=subprocess.DEVNULL, timeout=PATIENCE_SECONDS)
                with self.subTest(page=page.name, command=command):
                    self.assertEqual(normalized(process.stdout), normalized(expected), "\n" + process.stdout)
        return commands

    def test_examples(self) -> None:
        commands = 0
        for page in PAGES:
            with tempfile.TemporaryDirectory() as folder:
                commands += self.check_page(page, Path(folder))
        self.assertGreater(commands, 0)

    def test_links(self) -> None:
        links = [(page, path, anchor) for page in PAGES for path, anchor in RELATIVE_LINK.findall(prose(page))]
        self.assertGreater(len(links), 0)
        for page, path, anchor in links:
            with self.subTest(page=str(page.relative_to(ROOT)), path=path):
                target = page.parent / path if path else page
                self.assertTrue(target.exists())
                if anchor:
                    self.assertIn(anchor, anchors(target))
