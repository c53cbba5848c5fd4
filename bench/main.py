"""Measures Gyre beside its peers, and checks that the answers agree.

Times are of the whole process, except in rows that compare loops. `speed-up` is the yardstick's time over
Gyre's, and `memory` is Gyre's peak over the yardstick's.
"""
import argparse
import functools
import sys
from fnmatch import fnmatch
from pathlib import Path

from bench import programs
from bench.measure import Failure, Measurement, Stopwatch, Unavailable
from bench.rows import Row, all_rows
from bench.workspace import Workspace

HEADINGS = ("Gyre s", "MB", "yardstick", "s", "MB", "speed-up", "memory", "targets")
LAYOUT = "{:>8} {:>6}  {:<17} {:>8} {:>6} {:>9} {:>7}  {}"


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", default=["*"], metavar="ROW", help="names or patterns, such as 'closure*'; default: all")
    add("--list", action="store_true", help="print the names of the rows")
    add("--prepare", action="store_true", help="make the inputs and compile the peers' programs; measure nothing")
    add("--gap", type=absolute, metavar="DIR", help="a built checkout of the GAP benchmark suite")
    add("--souffle", type=absolute, metavar="BIN", help="the souffle program")
    add("--data", type=absolute, metavar="DIR", default=programs.ROOT.parent / "shared",
        help="the published graphs and facts; default: ../shared")
    add("--work", type=absolute, metavar="DIR", help="where inputs and compiled peers stay; default: build/bench-work")
    add("--build", type=absolute, metavar="DIR", default=programs.ROOT / "build", help="Gyre's build folder")
    add("--threads", type=int, default=2, metavar="N")
    add("--runs", type=int, default=3, metavar="N", help="the most runs of each contender; slow ones get fewer")
    add("--median", action="store_true", help="report the median time, and not the best")
    add("--timeout", type=float, default=600, metavar="SECONDS", help="for one run")
    return parser.parse_args()


@functools.cache
def empty_run(workspace: Workspace, stopwatch: Stopwatch) -> Measurement:
    return stopwatch.compare(workspace.gyre("", workspace.folder, None))[0]


def measure(row: Row, workspace: Workspace, stopwatch: Stopwatch) -> str:
    ours, yardstick, *_ = stopwatch.compare(*row.contenders(workspace))
    floor = empty_run(workspace, stopwatch).megabytes if row.above_empty_run else 0
    speedup = yardstick.seconds / max(ours.seconds, 1e-9)
    memory = (ours.megabytes - floor) / yardstick.megabytes
    targets = [f"{'met' if sign * value <= sign * target else 'MISSED'}: {text.format(target)}"
               for text, sign, value, target in [("speed-up >= {:.3g}", -1, speedup, row.speedup),
                                                 ("memory <= {:g}", 1, memory, row.memory),
                                                 ("{:g} s", 1, ours.seconds, row.seconds),
                                                 ("{:g} MB", 1, ours.megabytes, row.megabytes)] if target]
    return LAYOUT.format(f"{ours.seconds:.3f}", f"{ours.megabytes:.0f}", yardstick.name,
                         f"{yardstick.seconds:.3f}", f"{yardstick.megabytes:.0f}", f"{speedup:.2f}",
                         f"{memory:.2f}", "; ".join(targets))


def main() -> int:
    arguments = parse_arguments()
    rows = all_rows()
    for pattern in arguments.rows:
        if not any(fnmatch(row.name, pattern) for row in rows):
            print(f"error: no row is named {pattern}; --list prints the names", file=sys.stderr)
            return 2
    rows = [row for row in rows if any(fnmatch(row.name, pattern) for pattern in arguments.rows)]
    if arguments.list:
        print(*(row.name for row in rows), sep="\n")
        return 0
    folder = arguments.work or arguments.build / "bench-work"
    folder.mkdir(parents=True, exist_ok=True)
    workspace = Workspace(folder, arguments.build, arguments.threads, arguments.data, arguments.gap, arguments.souffle)
    stopwatch = Stopwatch(max(1, arguments.runs), arguments.median, arguments.timeout, folder)
    width = max(len(row.name) for row in rows)
    if not arguments.prepare:
        print("row".ljust(width), LAYOUT.format(*HEADINGS))
    failed = False
    for row in rows:
        try:
            if arguments.prepare:
                row.contenders(workspace)
            else:
                print(row.name.ljust(width), measure(row, workspace, stopwatch), flush=True)
        except Unavailable as reason:
            print(f"{row.name:<{width}} skipped: {reason}", flush=True)
        except Failure as reason:
            print(f"{row.name:<{width}} FAILED: {reason}", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
