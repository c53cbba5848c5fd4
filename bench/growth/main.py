"""Runs ordinary rules at two sizes on one thread, checks the answers, and prints how the CPU time grows.

The target is that the cost grows at most 1.5 times as fast as the size.
"""
import argparse
import sys
from fnmatch import fnmatch

from bench.growth.case import Case
from bench.growth.catalog import CASES
from bench.growth.trial import Trial, write
from bench.main import absolute, markdown_line
from bench.measure import Failure
from bench.programs import ROOT

SLACK = 1.5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench --growth", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", default=["*"], metavar="CASE", help="names or patterns, such as 'moving-*'; default: all")
    add("--list", action="store_true", help="print the names of the cases")
    add("--markdown", action="store_true", help="print a Markdown table; failed cases go to standard error")
    add("--gyre", type=absolute, metavar="BIN", default=ROOT / "build/gyre", help="measure this one, and build nothing")
    add("--sizes", type=int, nargs=2, default=[20_000, 200_000], metavar=("SMALL", "LARGE"))
    add("--rows", action="store_true", help="count the work in rows, from the profile, and not in seconds")
    add("--timeout", type=float, default=20, metavar="SECONDS", help="for one run")
    add("--write", type=absolute, metavar="DIR", help="only write one case's p.dl and facts here, at the small size")
    arguments = parser.parse_intermixed_args()
    for pattern in arguments.cases:
        if not any(fnmatch(case.name, pattern) for case in CASES):
            parser.error(f"no case is named {pattern}; --list prints the names")
    arguments.cases = [case for case in CASES if any(fnmatch(case.name, pattern) for pattern in arguments.cases)]
    if arguments.write and len(arguments.cases) != 1:
        parser.error("--write takes one case")
    if not (arguments.list or arguments.write or arguments.gyre.is_file()):
        parser.error(f"there is no program {arguments.gyre}")
    return arguments


def measure(case: Case, trial: Trial, sizes: list[int], in_rows: bool) -> list[str]:
    small, large = (trial.rows(case, size) if in_rows else trial.seconds(case, size) for size in sizes)
    ratio = large / max(small, 1e-3)
    costs = [f"{cost:,}" if in_rows else f"{cost:.3f}" for cost in (small, large)]
    return [*costs, f"{ratio:.1f}", "met" if ratio <= SLACK * sizes[1] / sizes[0] else "MISSED"]


def report(arguments: argparse.Namespace) -> int:
    cases = arguments.cases
    width = max(len(case.name) for case in cases)

    def line(name: str, cells: list[str]) -> str:
        if arguments.markdown:
            return markdown_line(name, *cells)
        return " ".join([name.ljust(width), *(cell.rjust(15) for cell in cells[:2]), cells[2].rjust(6), cells[3]])

    unit = "rows" if arguments.rows else "s"
    print(line("case", [*(f"{unit} at {size:,}" for size in arguments.sizes), "ratio", "target"]))
    if arguments.markdown:
        print("|---|--:|--:|--:|---|")
    failed = False
    for case in cases:
        try:
            cells = measure(case, Trial(arguments.gyre, arguments.timeout), arguments.sizes, arguments.rows)
            print(line(f"`{case.name}`" if arguments.markdown else case.name, cells), flush=True)
        except Failure as reason:
            notes = sys.stderr if arguments.markdown else sys.stdout
            print(f"{case.name:<{width}} FAILED: {reason}", file=notes, flush=True)
            failed = True
    return int(failed)


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        print(*(case.name for case in arguments.cases), sep="\n")
    elif arguments.write:
        arguments.write.mkdir(parents=True, exist_ok=True)
        write(arguments.cases[0], arguments.sizes[0], arguments.write)
    else:
        return report(arguments)
    return 0


if __name__ == "__main__":
    sys.exit(main())
