"""Runs contenders in turn, and checks that their answers agree."""
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

Answer = Sequence[int | float | str]
REPEAT_SECONDS = 20  # A contender that has run for this long is not run again.


class Unavailable(Exception):
    """A peer or an input that a row needs was not given."""


class Failure(Exception):
    """A contender failed, or the answers differ."""


@dataclass(frozen=True)
class Run:
    """A finished process, with the folder that it ran in."""
    folder: Path
    printed: str


@dataclass(frozen=True)
class Contender:
    name: str
    words: list[str]
    answer: Callable[[Run], Answer] | None = None  # Without one, it is not compared.
    loop_seconds: Callable[[Run], float] | None = None  # With one, this is its time, and not the process's.
    environment: dict[str, str] = field(default_factory=dict)
    megabytes: Callable[[Run], float] | None = None  # With one, this stands in for the largest process's peak.
    warm: bool = False  # An untimed run fills the code cache first. Otherwise that starts empty.


@dataclass(frozen=True)
class Measurement:
    name: str
    seconds: float
    megabytes: float


def agree(left: Answer, right: Answer) -> bool:
    return len(left) == len(right) and all(
        math.isclose(a, b, rel_tol=1e-9) if isinstance(a, float) and isinstance(b, float) else a == b
        for a, b in zip(left, right))


def differences(answers: dict[str, Answer]) -> dict[str, Answer]:
    """Leaves out the texts that all have, since there can be one for each of many files."""
    common = set.intersection(*({part for part in answer if isinstance(part, str)} for answer in answers.values()))
    return {name: [part for part in answer if part not in common] for name, answer in answers.items()}


@dataclass(frozen=True)
class Stopwatch:
    runs: int
    median: bool
    timeout: float
    scratch: Path

    def compare(self, *contenders: Contender) -> list[Measurement]:
        samples: list[list[Measurement]] = [[] for _ in contenders]
        spent = [0.0] * len(contenders)
        answers: dict[str, Answer] = {}
        for _ in range(self.runs):
            for position, contender in enumerate(contenders):
                if spent[position] < REPEAT_SECONDS:
                    start = time.perf_counter()
                    samples[position].append(self._sample(contender, answers))
                    spent[position] += time.perf_counter() - start
        if not all(agree(answer, other) for answer in answers.values() for other in answers.values()):
            raise Failure(f"the answers differ: {differences(answers)}")
        return [Measurement(runs[0].name, self._typical([run.seconds for run in runs]),
                            max(run.megabytes for run in runs)) for runs in samples]

    def _typical(self, seconds: list[float]) -> float:
        return statistics.median(seconds) if self.median else min(seconds)

    def _sample(self, contender: Contender, answers: dict[str, Answer]) -> Measurement:
        with tempfile.TemporaryDirectory(dir=self.scratch) as cache:
            contender = replace(contender, environment=contender.environment | {"GYRE_CACHE_DIR": cache})
            if contender.warm:
                self._run(replace(contender, answer=None), answers)
            return self._run(contender, answers)

    def _run(self, contender: Contender, answers: dict[str, Answer]) -> Measurement:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name, tempfile.NamedTemporaryFile() as kilobytes:
            folder = Path(name)
            # A child's own peak would include this interpreter's, which it starts as a copy of.
            words = ["/usr/bin/time", "-f", "%M", "-o", kilobytes.name, "timeout", str(self.timeout), *contender.words]
            start = time.perf_counter()
            process = subprocess.run(words, cwd=folder, capture_output=True, text=True,
                                     env=os.environ | contender.environment)
            seconds = time.perf_counter() - start
            if process.returncode != 0:
                cause = "timed out" if process.returncode == 124 else f"exit status {process.returncode}"
                raise Failure(f"{contender.name}: {cause}: {process.stderr.strip()[:300]}")
            run = Run(folder, process.stdout)
            if contender.answer and contender.name not in answers:
                answers[contender.name] = contender.answer(run)
            resident = int(kilobytes.read()) / 1024
            return Measurement(contender.name, contender.loop_seconds(run) if contender.loop_seconds else seconds,
                               contender.megabytes(run) if contender.megabytes else resident)
