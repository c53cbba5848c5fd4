"""Runs a case at one size on one thread, checks its answer, and tells what it cost."""
import json
import os
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random

from bench.growth.case import Case, Rows
from bench.measure import Failure

GRACE_SECONDS = 3  # A run that outlives its own timeout by this much is killed.


def lines(rows: Rows) -> list[str]:
    return ["\t".join(map(str, row)) for row in rows]


def write(case: Case, size: int, folder: Path) -> dict[str, list[str]]:
    """Writes p.dl and the facts, and returns the sorted lines that each output must have."""
    inputs, outputs = case.make(size, Random(size))
    (folder / "p.dl").write_text(case.program)
    for relation, rows in inputs.items():
        (folder / f"{relation}.facts").write_text("".join(f"{line}\n" for line in lines(rows)))
    return {relation: sorted(set(lines(rows))) for relation, rows in outputs.items()}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Trial:
    gyre: Path
    timeout: float

    def seconds(self, case: Case, size: int) -> float:
        """The CPU time of the whole process, from an empty code cache."""
        before = children_seconds()
        with tempfile.TemporaryDirectory() as folder:
            self._run(case, size, Path(folder))
        return children_seconds() - before

    def rows(self, case: Case, size: int) -> int:
        """The rounds of every plan's loops, and the rows that its steps pass on."""
        with tempfile.TemporaryDirectory() as folder:
            self._run(case, size, Path(folder), "--profile", "profile.json")
            profile = json.loads(Path(folder, "profile.json").read_text())
        return sum(plan["rounds"] + sum(step["rows"] for step in plan["by_step"] if step)
                   for rule in profile["rules"] for plan in rule["plans"])

    def _run(self, case: Case, size: int, folder: Path, *options: str) -> None:
        expected = write(case, size, folder)
        words = [str(self.gyre), "run", "p.dl", "-j", "1", "--timeout", str(self.timeout), "--memory-limit", "4G",
                 *case.options, *options]
        try:
            process = subprocess.run(words, cwd=folder, capture_output=True, errors="replace",
                                     env=os.environ | {"GYRE_CACHE_DIR": str(folder / "cache")},
                                     timeout=self.timeout + GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            raise Failure(f"size {size}: killed, as it ran past its timeout") from None
        if process.returncode != 0:
            message = " ".join(process.stderr.split())[:200]
            raise Failure(f"size {size}: exit status {process.returncode}: {message}")
        for relation, wanted in expected.items():
            if sorted((folder / f"{relation}.csv").read_text().splitlines()) != wanted:
                raise Failure(f"size {size}: {relation} is WRONG")
