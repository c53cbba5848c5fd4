"""Compares the engine with the reference evaluator on seeded random programs.

The environment steers it:
  GYRE, GYRE_REFERENCE  the two programs
  GYRE_SEEDS            a seed, or FIRST-LAST
  GYRE_OPTIONS          further options for `gyre run`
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
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random

from tests.random.case import Case
from tests.random.generator import generate
from tests.random.judge import (PATIENCE_SECONDS, STEPS, Fault, Verdict, engine_command, is_refusal, judge,
                                reference_command, run)
from tests.random.shrink import Shrinker

DEFAULT_SEEDS = "0-299"
UNUSABLE = (Verdict.BAD_PROGRAM, Verdict.OUT_OF_STEPS)


@dataclass(frozen=True)
class Result:
    counts: Counter[str]
    report: str | None = None  # Of a failure.


def configurations(seed: int) -> list[list[str]]:
    """Every strategy, thread count and partition count for each seed; their combinations vary with it."""
    random = Random(seed)
    strategies = ["", "--iteration bulk", "--iteration incremental", "--iteration microstep"]
    if os.environ.get("GYRE_CLUSTER"):
        random.shuffle(strategies)
        return [["-j", count, *strategy.split(), "--processes", processes]
                for strategy, (processes, count) in zip(strategies, product("23", "12"))]
    threads = random.sample(["1", "2", "8"], 3) + random.sample(["1", "2", "8"], 1)
    partitions = random.sample(["1", "1", "3"], 3) + random.sample(["1", "3"], 1)
    return [["-j", count, *strategy.split(), "--partitions", parts]
            for strategy, count, parts in zip(strategies, threads, partitions)]


def find_fault(case: Case, options: list[str], steps: int, patience: float) -> Fault | None:
    expected = run(case, reference_command(case, steps), patience)
    if expected.verdict in UNUSABLE:
        return None
    return judge(run(case, engine_command(case, options), patience), expected, options)


def shrunk(case: Case, options: list[str], fault: Fault) -> tuple[Case, Fault]:
    faults = [fault]
    # Dropping a guard makes a program endless, so small cases get few steps.
    steps = min(STEPS, 200_000 + 2000 * sum(map(len, case.inputs.values())))

    def still_fails(smaller: Case) -> bool:
        found = find_fault(smaller, options, steps, PATIENCE_SECONDS / 10)
        if found is None or found.kind != fault.kind:
            return False
        faults.append(found)
        return True

    attempts = 0 if fault.kind == "no end" else int(os.environ.get("GYRE_SHRINK", "600"))
    return Shrinker(case, still_fails, attempts).shrink(), faults[-1]


def keep_failure(seed: int, case: Case, options: list[str], fault: Fault) -> str:
    root = os.environ.get("GYRE_FAILURES") or tempfile.mkdtemp(prefix="gyre-failures-")
    folder = Path(root).resolve() / f"seed-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    case.write(folder)
    commands = [shlex.join(["cd", str(folder)]), shlex.join(reference_command(case)),
                shlex.join(engine_command(case, options))]
    report = "\n  ".join([f"seed {seed}: {fault.kind}: {fault.detail}", *commands])
    (folder / "report.txt").write_text(report + "\n", encoding="utf-8")
    return report


def check_seed(seed: int) -> Result:
    case = generate(seed)
    expected = run(case, reference_command(case))
    if expected.verdict == Verdict.OUT_OF_STEPS:
        return Result(Counter(["skipped"]))
    if expected.verdict == Verdict.BAD_PROGRAM:
        rejection = Fault("the reference evaluator cannot run it", expected.messages[-600:])
        return Result(Counter(["failed"]), keep_failure(seed, case, [], rejection))
    files = [lines for name, lines in expected.results.items() if name.endswith(".csv")]
    counts = Counter({"outputs": len(files), "empty": files.count([""]),
                      "erring": int(expected.verdict != Verdict.SUCCEEDS)})
    for options in configurations(seed):
        got = run(case, engine_command(case, options))
        counts["refused"] += is_refusal(got, options)
        if fault := judge(got, expected, options):
            smallest, fault = shrunk(case, options, fault)
            return Result(counts + Counter(["failed"]), keep_failure(seed, smallest, options, fault))
    return Result(counts + Counter(["passed"]))


def main() -> int:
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
          f"operations that fail; {counts['refused']} refused to run in microsteps")
    print(f"random: {counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
