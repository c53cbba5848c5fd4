"""Digests of what a run gave. Those of graphs do not depend on how the vertices are named."""
import gzip
import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bench.measure import Answer, Failure, Run

LARGEST_COMPONENTS = 5


def column(run: Run, position: int) -> list[str]:
    (output,) = run.folder.glob("*.csv")
    return [line.split("\t")[position] for line in output.read_text().splitlines()]


def printed_numbers(run: Run) -> Answer:
    """A library prints no output, so its files stand in."""
    text = run.printed or "".join(output.read_text() for output in run.folder.glob("*.csv"))
    lines = sorted(line for line in text.splitlines() if re.fullmatch(r"(\w+\t)?\d+", line))
    if not lines:
        raise Failure(f"no result in {run.printed[:200]!r}")
    return lines


def components(run: Run) -> Answer:
    """Vertices less components, which vertices without edges do not change, and the largest sizes."""
    sizes = Counter(column(run, 1))
    return [sizes.total() - len(sizes), *(size for _, size in sizes.most_common(LARGEST_COMPONENTS) if size > 1)]


def gap_components(analysis: str) -> Answer:
    """The same, from what GAP prints under `-a`."""
    vertices, count = (int(re.findall(pattern, analysis)[0]) for pattern in (r"(\d+) nodes", r"(\d+) components"))
    sizes = [int(size) for size in re.findall(r"^\d+:(\d+)$", analysis, re.MULTILINE)]
    return [vertices - count, *(size for size in sizes[:LARGEST_COMPONENTS] if size > 1)]


def ranks(run: Run) -> Answer:
    scores = [float(score) for score in column(run, 1)]
    return [len(scores), max(scores), math.fsum(scores), math.fsum(score * score for score in scores)]


def column_sums(run: Run) -> Answer:
    """The number of rows, and the sums of the second column and the last."""
    return [len(column(run, 0)), *(sum(map(int, column(run, position))) for position in (1, -1))]


def line_hashes(path: Path) -> frozenset[int]:
    """These can be compared only within one Python process."""
    if not path.exists():
        raise Failure(f"{path.name} was not written")
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return frozenset(map(hash, file))


def line_counts(run: Run, names: Sequence[str]) -> Answer:
    return [f"{name}: {len(line_hashes(run.folder / name))} lines" for name in names]


def all_files(run: Run, counted: Sequence[str] = ()) -> Answer:
    """Each file as a set of lines, or as the size of that set if its name matches a pattern in `counted`."""
    def describe(path: Path) -> str:
        lines = line_hashes(path)
        size = f"{path.name}: {len(lines)} lines"
        return size if any(map(path.match, counted)) else f"{size}, digest {hash(lines) % 2**64:x}"

    files = sorted(run.folder.iterdir())
    if not files:
        raise Failure("no file was written")
    return [describe(path) for path in files]
