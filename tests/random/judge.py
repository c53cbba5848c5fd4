"""Runs a case on the reference evaluator and on the engine, and says how they differ."""
import math
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from itertools import zip_longest
from pathlib import Path

from tests.random.case import ROUNDED, Case

STEPS = 8_000_000
PATIENCE_SECONDS = 120  # Only there to turn a hang into a failure.
PRINTED = "standard output"
OPERATION_FAILED = re.compile("overflow|by zero|cannot convert", re.IGNORECASE)
FARM_REFUSAL = re.compile("not independent units|a farm cannot use|--each")


class Verdict(Enum):
    """The reference evaluator's exit status."""
    SUCCEEDS = 0
    BAD_PROGRAM = 1
    OUT_OF_STEPS = 3
    MAY_FAIL = 4
    MUST_FAIL = 5


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None if it did not end.
    messages: str
    results: dict[str, list[str]]  # The lines of each output file, and of standard output.
    step_results: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # The files in STEP/out, by STEP.

    @property
    def verdict(self) -> Verdict:
        return next((verdict for verdict in Verdict if verdict.value == self.status), Verdict.BAD_PROGRAM)

    @property
    def is_usable(self) -> bool:
        """Whether the reference evaluator has given results to compare with."""
        return self.verdict not in (Verdict.BAD_PROGRAM, Verdict.OUT_OF_STEPS)


@dataclass(frozen=True)
class Fault:
    kind: str  # Stays the same while a case shrinks.
    detail: str


def command(program: str, case: Case, options: list[str], output: str, verb: str = "run") -> list[str]:
    return [program, verb, "p.dl", "-F", "facts", "-D", output, *case.options, *options]


def engine_command(case: Case, options: list[str]) -> list[str]:
    return command(os.environ["GYRE"], case, options + shlex.split(os.environ.get("GYRE_OPTIONS", "")), "out")


def reference_command(case: Case, steps: int = STEPS) -> list[str]:
    return command(os.environ["GYRE_REFERENCE"], case, ["--steps", str(steps)], "expected")


def files_in(paths: Iterable[Path]) -> dict[str, list[str]]:
    return {path.name: path.read_bytes().decode(errors="backslashreplace").split("\n") for path in paths}


def run(case: Case, words: list[str], patience: float = PATIENCE_SECONDS) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="gyre-random-") as name:
        folder = Path(name)
        case.write(folder)
        try:
            process = subprocess.run(words, cwd=folder, capture_output=True, timeout=patience)
        except subprocess.TimeoutExpired:
            return Outcome(None, "", {})
        results = files_in(folder.glob("*/*.csv"))
        step_results = {out.parent.name: files_in(out.glob("*.csv")) for out in folder.glob("*/out")}
    results[PRINTED] = sorted(process.stdout.decode(errors="backslashreplace").splitlines())
    return Outcome(process.returncode, process.stderr.decode(errors="backslashreplace"), results, step_results)


def same_line(name: str, got: str | None, expected: str | None) -> bool:
    if not (name.startswith(ROUNDED) and got and expected):
        return got == expected
    got_key, _, got_sum = got.rpartition("\t")
    key, _, expected_sum = expected.rpartition("\t")
    return got_key == key and math.isclose(float(got_sum), float(expected_sum), rel_tol=1e-9)


def difference(got: Outcome, expected: Outcome) -> str | None:
    for name in sorted(got.results | expected.results):
        pairs = zip_longest(got.results.get(name, []), expected.results.get(name, []))
        for number, (line, expected_line) in enumerate(pairs, 1):
            if not same_line(name, line, expected_line):
                return f"{name}, line {number}: got {line!r}, expected {expected_line!r}"
    return None


def errors_in(messages: str) -> str:
    return " ".join(re.findall("error: (.*)", messages))


def is_refusal(got: Outcome, options: list[str]) -> bool:
    return got.status == 1 and ("microstep" in options and "microstep" in got.messages
                                or "farm" in options and bool(FARM_REFUSAL.search(errors_in(got.messages))))


def has_cut_character(outcome: Outcome) -> bool:
    """`substr` counts bytes. The engine refuses to write a symbol that it has cut within a character."""
    return any(re.search(r"\\x[89a-f][0-9a-f]", line) for lines in outcome.results.values() for line in lines)


def judge(got: Outcome, expected: Outcome, options: list[str]) -> Fault | None:
    messages = "\n".join(line for line in got.messages.splitlines() if "warning:" not in line)[-600:]
    if got.status is None:
        return Fault("no end", "the engine did not end")
    if got.status not in (0, 1) or "Sanitizer" in got.messages or "runtime error:" in got.messages:
        return Fault("crash", f"exit status {got.status}: {messages}")
    if is_refusal(got, options):
        return None
    if got.status == 1:
        errors = errors_in(got.messages)
        if expected.verdict != Verdict.SUCCEEDS and OPERATION_FAILED.search(errors):
            return None
        if "not valid UTF-8" in errors and has_cut_character(expected):
            return None
        return Fault("false error", messages)
    if expected.verdict == Verdict.MUST_FAIL:
        return Fault("missed error", "an operation in the head of an output's rule fails")
    detail = difference(got, expected)
    return Fault("wrong answer", detail) if detail else None
