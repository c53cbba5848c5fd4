"""Measures Gyre beside its peers, and checks that the answers agree.

Times are of the whole process, except in rows that compare loops. `speed-up` is the yardstick's time over
Gyre's, and `memory` is Gyre's peak over the yardstick's. `./dev bench --growth` has other rows, which measure how
the time of ordinary rules grows with their input.
"""
import argparse
import functools
import sys
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from bench import programs
from bench.measure import Failure, Measurement, Stopwatch, Unavailable
from bench.rows import Row, all_rows
from bench.workspace import Workspace

HEADINGS = ("Gyre s", "MB", "yardstick", "s", "MB", "speed-up", "memory", "targets")
LAYOUT = "{:>8} {:>6}  {:<17} {:>8} {:>6} {:>9} {:>7}  {}"
MARKDOWN_RULE = "|---|--:|--:|---|--:|--:|--:|--:|---|"
PATH_OPTIONS = {
    "gap": ("DIR", "a built checkout of the GAP benchmark suite"),
    "souffle": ("BIN", "the souffle program"),
    "souffle-programs": ("DIR", "analyses that Soufflé has compiled already, named doop-micro, doop-insensitive, "
                                "doop-2-object, cclyzer and gigahorse"),
    "peers-python": ("BIN", "a Python that has duckdb, igraph and numpy, as from conda-forge"),
    "doop": ("DIR", "a checkout of Doop"),
    "cclyzer": ("DIR", "a checkout of cclyzer++"),
    "gigahorse": ("DIR", "a checkout of Gigahorse, with its souffle-addon"),
    "functors": ("DIR", "holds Gigahorse's libfunctors.so"),
}


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", default=["*"], metavar="ROW", help="names or patterns, such as 'closure*'; default: all")
    add("--list", action="store_true", help="print the names of the rows")
    add("--prepare", action="store_true", help="make the inputs and compile the peers' programs; measure nothing")
    add("--peers", action="store_true", help="of those rows, only the ones against GAP or Soufflé")
    add("--markdown", action="store_true", help="print a Markdown table; skipped and failed rows go to standard error")
    for option, (kind, meaning) in PATH_OPTIONS.items():
        add(f"--{option}", dest=option, type=absolute, metavar=kind, help=meaning)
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


def measure(row: Row, workspace: Workspace, stopwatch: Stopwatch) -> list[str]:
    ours, yardstick, *_ = stopwatch.compare(*row.contenders(workspace))
    floor = empty_run(workspace, stopwatch).megabytes if row.above_empty_run else 0
    speedup = yardstick.seconds / max(ours.seconds, 1e-9)
    memory = (ours.megabytes - floor) / yardstick.megabytes
    targets = [f"{'met' if sign * value <= sign * target else 'MISSED'}: {text.format(target)}"
               for text, sign, value, target in [("speed-up >= {:.3g}", -1, speedup, row.speedup),
                                                 ("memory <= {:g}", 1, memory, row.memory),
                                                 ("{:g} s", 1, ours.seconds, row.seconds),
                                                 ("{:g} MB", 1, ours.megabytes, row.megabytes)] if target]
    return [f"{ours.seconds:.3f}", f"{ours.megabytes:.0f}", yardstick.name, f"{yardstick.seconds:.3f}",
            f"{yardstick.megabytes:.0f}", f"{speedup:.2f}", f"{memory:.2f}", "; ".join(targets)]


def markdown_line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> int:
    arguments = parse_arguments()
    rows = [row for row in all_rows() if row.peer or not arguments.peers]
    for pattern in arguments.rows:
        if not any(fnmatch(row.name, pattern) for row in rows):
            kind = "row against a peer" if arguments.peers else "row"
            print(f"error: no {kind} is named {pattern}; --list prints the names", file=sys.stderr)
            return 2
    rows = [row for row in rows if any(fnmatch(row.name, pattern) for pattern in arguments.rows)]
    if arguments.list:
        print(*(row.name for row in rows), sep="\n")
        return 0
    folder = arguments.work or arguments.build / "bench-work"
    folder.mkdir(parents=True, exist_ok=True)
    paths = {option: path for option in PATH_OPTIONS if (path := getattr(arguments, option))}
    workspace = Workspace(folder, arguments.build, arguments.threads, arguments.data, paths)
    stopwatch = Stopwatch(max(1, arguments.runs), arguments.median, arguments.timeout, folder)
    width = max(len(row.name) for row in rows)
    notes = sys.stderr if arguments.markdown else sys.stdout

    def line(name: str, cells: Sequence[str]) -> str:
        return markdown_line(f"`{name}`", *cells) if arguments.markdown else f"{name:<{width}} {LAYOUT.format(*cells)}"

    if not arguments.prepare:
        print(f"{markdown_line('row', *HEADINGS)}\n{MARKDOWN_RULE}" if arguments.markdown else line("row", HEADINGS))
    failed = False
    for row in rows:
        try:
            if arguments.prepare:
                row.contenders(workspace)
            else:
                print(line(row.name, measure(row, workspace, stopwatch)), flush=True)
        except Unavailable as reason:
            print(f"{row.name:<{width}} skipped: {reason}", file=notes, flush=True)
        except Failure as reason:
            print(f"{row.name:<{width}} FAILED: {reason}", file=notes, flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
