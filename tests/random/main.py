"""Compares the engine with the reference evaluator on seeded random programs.

The environment steers it:
  GYRE, GYRE_REFERENCE  the two programs
  GYRE_SEEDS            a seed, or FIRST-LAST
  GYRE_MODES            the modes to draw from, with commas between them
  GYRE_OPTIONS          further options for the modes `run` and `partitions`
  GYRE_CLUSTER          if set, each program runs on 2 and 3 processes, with 1 and 2 threads in each
  GYRE_FAILURES         the folder that keeps failing cases
  GYRE_SHRINK           the most attempts to make a failing case smaller
  GYRE_MOST_FAILURES    the number of failing seeds at which it stops
"""
import os
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from tests.random.case import Case
from tests.random.generator import generate
from tests.random.judge import (PATIENCE_SECONDS, STEPS, Fault, Outcome, Verdict, is_refusal, judge,
                                reference_command, run)
from tests.random.modes import MODES, Configuration, allowed_modes, configurations
from tests.random.shrink import Shrinker

DEFAULT_SEEDS = "0-219"


@dataclass(frozen=True)
class Result:
    counts: Counter[str]
    report: str | None = None  # Of a failure.


def attempt(case: Case, configuration: Configuration, expected: Outcome, patience: float) -> tuple[Fault | None, bool]:
    """The first fault, and whether the engine refused any part."""
    trial = configuration.trial(case)
    words = shlex.split(trial.command)
    comparisons = trial.comparisons(run(trial.case, ["sh", "-c", f"exec {trial.command}"], patience), expected)
    for each in comparisons:
        if fault := judge(each.got, each.expected, words):
            return replace(fault, detail=f"{each.place}: {fault.detail}") if each.place else fault, False
    return None, any(is_refusal(each.got, words) for each in comparisons)


def find_fault(case: Case, configuration: Configuration, steps: int, patience: float) -> Fault | None:
    expected = run(case, reference_command(case, steps), patience)
    return attempt(case, configuration, expected, patience)[0] if expected.is_usable else None


def shrunk(case: Case, configuration: Configuration, fault: Fault) -> tuple[Case, Fault]:
    faults = [fault]
    # Dropping a guard makes a program endless, so small cases get few steps.
    steps = min(STEPS, 200_000 + 2000 * sum(map(len, case.inputs.values())))

    def still_fails(smaller: Case) -> bool:
        found = find_fault(smaller, configuration, steps, PATIENCE_SECONDS / 10)
        if found is None or found.kind != fault.kind:
            return False
        faults.append(found)
        return True

    attempts = 0 if fault.kind == "no end" else int(os.environ.get("GYRE_SHRINK", "600"))
    return Shrinker(case, still_fails, attempts).shrink(), faults[-1]


def keep_failure(seed: int, case: Case, configuration: Configuration, fault: Fault) -> str:
    root = os.environ.get("GYRE_FAILURES") or tempfile.mkdtemp(prefix="gyre-failures-")
    folder = Path(root).resolve() / f"seed-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    trial = configuration.trial(case)
    trial.case.write(folder)
    commands = [shlex.join(["cd", str(folder)]), shlex.join(reference_command(case))]
    for name, step in trial.steps.items():
        step.write(folder / name)
        commands.append(f"(cd {name} && {shlex.join(reference_command(step))})")
    commands.append(trial.command)
    report = "\n  ".join([f"seed {seed}, {configuration.mode}: {fault.kind}: {fault.detail}", *commands])
    (folder / "report.txt").write_text(report + "\n", encoding="utf-8")
    return report


def check_seed(seed: int) -> Result:
    case = generate(seed)
    expected = run(case, reference_command(case))
    if expected.verdict == Verdict.OUT_OF_STEPS:
        return Result(Counter(["skipped"]))
    if expected.verdict == Verdict.BAD_PROGRAM:
        rejection = Fault("the reference evaluator cannot run it", expected.messages[-600:])
        return Result(Counter(["failed"]), keep_failure(seed, case, Configuration("run", []), rejection))
    files = [lines for name, lines in expected.results.items() if name.endswith(".csv")]
    counts = Counter({"outputs": len(files), "empty": files.count([""]),
                      "erring": int(expected.verdict != Verdict.SUCCEEDS)})
    for drawn in configurations(seed):
        refused = True
        for configuration in drawn.alternatives(case):
            fault, refused = attempt(case, configuration, expected, PATIENCE_SECONDS)
            if fault:
                smallest, fault = shrunk(case, configuration, fault)
                return Result(counts + Counter(["failed"]), keep_failure(seed, smallest, configuration, fault))
            if not refused:
                break
        counts.update({drawn.mode: 1, f"{drawn.mode} refused": int(refused)})
    return Result(counts + Counter(["passed"]))


def is_hardly_judged(mode: str, counts: Counter[str]) -> bool:
    """Refusals are allowed, but a mode must not pass by refusing nearly everything."""
    return counts[mode] >= 20 and counts[f"{mode} refused"] > 0.9 * counts[mode]


def main() -> int:
    modes = allowed_modes()
    first, _, last = os.environ.get("GYRE_SEEDS", DEFAULT_SEEDS).partition("-")
    counts: Counter[str] = Counter()
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for result in pool.map(check_seed, range(int(first), int(last or first) + 1)):
            counts += result.counts
            if result.report:
                print(result.report, flush=True)
            if counts["failed"] >= int(os.environ.get("GYRE_MOST_FAILURES", "5")):
                pool.shutdown(cancel_futures=True)
                break
    print(f"{counts['outputs']} outputs, {counts['empty']} of them empty; {counts['erring']} programs with "
          "operations that fail")
    runs = ", ".join(f"{mode} {counts[mode]} ({counts[mode + ' refused']} refused)" for mode in MODES if counts[mode])
    print(f"random: {counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped; runs: {runs}")
    if unjudged := [mode for mode in modes if is_hardly_judged(mode, counts)]:
        print(f"too many refusals: {', '.join(unjudged)}")
    return 1 if counts["failed"] or unjudged or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
