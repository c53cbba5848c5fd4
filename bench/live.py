"""Measures how a program follows changes of its input, through Python.

Each step removes some random rows, runs, and reads the changes of every output. Then it puts the rows back, and
does the same. Shares are of the best of three fresh runs, without loading. `first` is the first removal, which the
other figures leave out. `memory` is the process's peak over that of one that only loads and runs.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from bench import analyses, programs
from bench.measure import Unavailable
from bench.workspace import Workspace

HOPS = """.decl edge(from: number, to: number) .input edge
.decl hops(vertex: number, count: number) keep min(count) .output hops
hops(0, 0).
hops(y, n + 1) :- hops(x, n), edge(x, y).
"""
HEADINGS = ("row", "fresh s", "first", "median", "mean", "worst", "median back", "mean back", "worst back", "memory",
            "late median", "targets")


@dataclass(frozen=True)
class Setting:
    text: str
    facts: Path
    relation: str = "edge"
    file: str = "edge.facts"


@dataclass(frozen=True)
class Case:
    name: str
    setting: Callable[[Workspace], Setting]
    steps: int
    batch: int = 1
    shares: tuple[float, float] | None = None  # The most for the median and the mean.
    seconds: tuple[float, float, float] | None = None  # The most for the median, the mean and the worst.


def components(shape: str, size: int, degree: int) -> Callable[[Workspace], Setting]:
    return lambda w: Setting(programs.read("connected_components"), w.generated(shape, size, degree))


def hops(w: Workspace) -> Setting:
    return Setting(HOPS, w.generated("grid", 1000))


def value_alias(w: Workspace) -> Setting:
    return Setting(programs.read("value_alias").replace(".printsize", ".output"), w.published("workloads/httpd"),
                   "assign", "assign.facts")


def doop(w: Workspace) -> Setting:
    analysis = analyses.DOOP_INSENSITIVE
    return Setting(analyses.program(analysis, analyses.checkout(analysis, w)), analyses.unpacked("doop-antlr", w),
                   "_AssignLocal", "AssignLocal.facts")


KRONECKER = components("kronecker", 18, 16)
SMALL = components("uniform", 46_000, 4)
CASES = [
    Case("components", KRONECKER, 2000, shares=(0.002, 0.02)),
    Case("hops", hops, 2000, shares=(0.002, 0.02)),
    Case("value_alias", value_alias, 500, shares=(0.01, 0.1)),
    Case("doop", doop, 300, shares=(0.02, 0.1)),
    Case("184k-edges", SMALL, 2000, seconds=(0.19e-3, 1.4e-3, 0.23)),
    Case("184k-edges-1000", SMALL, 50, 1000, seconds=(12e-3, 12e-3, 0.23)),
    Case("components-churn", KRONECKER, 50_000),
    Case("hops-churn", hops, 50_000),
    *(Case(f"components-{batch}", KRONECKER, 5, batch) for batch in (1000, 30_000, 100_000, 400_000, 2_000_000)),
    *(Case(f"hops-{batch}", hops, 5, batch) for batch in (1000, 30_000, 400_000)),
    *(Case(f"value_alias-{batch}", value_alias, 5, batch) for batch in (100, 1000, 30_000)),
]


def measure(case: Case, w: Workspace, compiles: bool) -> list[str]:
    setting = case.setting(w)
    program = w.program(setting.text)
    if compiles:
        program = program.with_suffix(".so")
        subprocess.run([*w.compilation(setting.text, program).words, "--native", "-w"], check=True)

    def child(steps: int) -> Any:
        words = [program, w.threads, setting.facts, setting.relation, setting.file, steps, case.batch]
        environment = {"PYTHONPATH": f"{programs.ROOT}/python", "GYRE": str(w.build / "gyre"), "GYRE_CACHE_DIR": ""}
        return json.loads(subprocess.check_output([sys.executable, "-m", "bench.live_steps", *map(str, words)],
                                                  env=os.environ | environment, cwd=programs.ROOT))

    unchanged, live = child(0), child(case.steps)
    fresh, memory = unchanged["fresh"], live["kilobytes"] / unchanged["kilobytes"]
    first, *removals = live["removals"]
    figures = [[statistics.median(seconds), statistics.fmean(seconds), max(seconds)]
               for seconds in (removals, live["additions"][1:])]
    slower = [max(pair) for pair in zip(*figures)]
    limits = [("worst <= 150%", slower[2], 1.5 * fresh), ("memory <= 2", memory, 2)] * (not case.seconds)
    for kind, seconds, share in zip(("median", "mean"), slower, case.shares or ()):
        limits.append((f"{kind} <= {share:.1%}", seconds, share * fresh))
    for kind, seconds, most in zip(("median", "mean", "worst"), slower, case.seconds or ()):
        limits.append((f"{kind} <= {1000 * most:g} ms", seconds, most))

    def shown(seconds: float) -> str:
        return f"{1000 * seconds:.3g} ms" if case.seconds else f"{100 * seconds / fresh:.3g}%"

    missed = [text for text, value, most in limits if value > most]
    return [f"{fresh:.3f}", *map(shown, [first, *figures[0], *figures[1]]), f"{memory:.2f}",
            shown(statistics.median(removals[-len(removals) // 10:])),
            f"MISSED: {'; '.join(missed)}" if missed else "met"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --live", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", default=["*"], metavar="ROW", help="names or patterns; default: all")
    add("--list", action="store_true", help="print the names of the rows")
    add("--compiled", action="store_true", help="measure a compiled library, and not the JIT")
    add("--doop", type=Path, metavar="DIR", help="a checkout of Doop")
    add("--data", type=Path, metavar="DIR", default=programs.ROOT.parent / "shared", help="the published facts")
    add("--work", type=Path, metavar="DIR", help="where inputs stay; default: build/bench-work")
    add("--build", type=Path, metavar="DIR", default=programs.ROOT / "build", help="Gyre's build folder")
    add("--threads", type=int, default=2, metavar="N")
    arguments = parser.parse_args()
    cases = [case for case in CASES if any(fnmatch(case.name, pattern) for pattern in arguments.rows)]
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return
    folder = (arguments.work or arguments.build / "bench-work").resolve()
    workspace = Workspace(folder, arguments.build.resolve(), arguments.threads, arguments.data.resolve(),
                          {"doop": arguments.doop.resolve()} if arguments.doop else {})
    print(f"| {' | '.join(HEADINGS)} |\n|---|{'--:|' * (len(HEADINGS) - 2)}---|")
    for case in cases:
        try:
            print(f"| `{case.name}` | {' | '.join(measure(case, workspace, arguments.compiled))} |", flush=True)
        except Unavailable as reason:
            print(f"{case.name} skipped: {reason}", file=sys.stderr)


if __name__ == "__main__":
    main()
