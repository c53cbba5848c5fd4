"""Runs a case on the reference evaluator and on the engine, and says how they differ."""
import math
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from enum import Enum
from itertools import zip_longest
from pathlib import Path

from tests.random.case import ROUNDED, Case

STEPS = 8_000_000
PATIENCE_SECONDS = 120  # Only there to turn a hang into a failure.
PRINTED = "standard output"
OPERATION_FAILED = re.compile("overflow|by zero|cannot convert", re.IGNORECASE)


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

    @property
    def verdict(self) -> Verdict:
        return next((verdict for verdict in Verdict if verdict.value == self.status), Verdict.BAD_PROGRAM)


@dataclass(frozen=True)
class Fault:
    kind: str  # Stays the same while a case shrinks.
    detail: str


def command(program: str, case: Case, options: list[str], output: str) -> list[str]:
    return [program, "run", "p.dl", "-F", "facts", "-D", output, *case.options, *options]


def engine_command(case: Case, options: list[str]) -> list[str]:
    return command(os.environ["GYRE"], case, options + shlex.split(os.environ.get("GYRE_OPTIONS", "")), "out")


def reference_command(case: Case, steps: int = STEPS) -> list[str]:
    return command(os.environ["GYRE_REFERENCE"], case, ["--steps", str(steps)], "expected")


def run(case: Case, words: list[str], patience: float = PATIENCE_SECONDS) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="gyre-random-") as name:
        folder = Path(name)
        case.write(folder)
        try:
            process = subprocess.run(words, cwd=folder, capture_output=True, timeout=patience)
        except subprocess.TimeoutExpired:
            return Outcome(None, "", {})
        texts = {path.name: path.read_bytes() for path in folder.glob("*/*.csv")}
    results = {name: text.decode(errors="backslashreplace").split("\n") for name, text in texts.items()}
    results[PRINTED] = sorted(process.stdout.decode(errors="backslashreplace").splitlines())
    return Outcome(process.returncode, process.stderr.decode(errors="replace"), results)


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


def is_refusal(got: Outcome, options: list[str]) -> bool:
    return got.status == 1 and "microstep" in options and "microstep" in got.messages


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
        errors = " ".join(re.findall("error: (.*)", got.messages))
        if expected.verdict != Verdict.SUCCEEDS and OPERATION_FAILED.search(errors):
            return None
        if "not valid UTF-8" in errors and has_cut_character(expected):
            return None
        return Fault("false error", messages)
    if expected.verdict == Verdict.MUST_FAIL:
        return Fault("missed error", "an operation in the head of an output's rule fails")
    detail = difference(got, expected)
    return Fault("wrong answer", detail) if detail else None
