"""Runs the built `gyre`, which $GYRE names, and compares rows."""
import math
import os
import subprocess
import tempfile
import unittest
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 600  # Only there to turn a hang into a failure.

Rows = Iterable[Sequence[object]]


@dataclass(frozen=True)
class Results:
    status: int
    printed: str
    messages: str
    relations: dict[str, list[list[str]]]


def read_rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_bytes().decode().split("\n")[:-1]]


def attempt(program: Path, *options: str, facts: Mapping[str, Rows] | None = None) -> Results:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for relation, rows in (facts or {}).items():
            lines = ("\t".join(map(str, row)) + "\n" for row in rows)
            (folder / f"{relation}.facts").write_text("".join(lines), encoding="utf-8")
        process = subprocess.run(
            [os.environ["GYRE"], "run", program.name, "-D", name, *(["-F", name] if facts else []), *options],
            cwd=program.parent, capture_output=True, encoding="utf-8", errors="replace", timeout=PATIENCE_SECONDS)
        return Results(process.returncode, process.stdout, process.stderr,
                       {path.stem: read_rows(path) for path in folder.glob("*.csv")})


def same_field(got: str, expected: object, tolerance: float) -> bool:
    if isinstance(expected, float):
        return math.isclose(float(got), expected, rel_tol=tolerance, abs_tol=tolerance / 1000)
    return got == str(expected)


class ProgramTest(unittest.TestCase):
    def run_program(self, program: Path, *options: str, facts: Mapping[str, Rows] | None = None) -> Results:
        results = attempt(program, *options, facts=facts)
        self.assertEqual(results.status, 0, results.messages)
        return results

    def assert_rows(self, got: list[list[str]], expected: Rows, tolerance: float = 1e-6) -> None:
        """In the same order. Expected floats match within the relative `tolerance`."""
        rows = list(expected)
        self.assertEqual(len(got), len(rows), f"got {got[:20]}, expected {rows[:20]}")
        for row, wanted in zip(got, rows):
            same = len(row) == len(wanted) and all(same_field(*pair, tolerance) for pair in zip(row, wanted))
            self.assertTrue(same, f"got {row}, expected {wanted}")
