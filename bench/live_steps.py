"""The process that bench/live.py measures. It prints its figures as JSON.

Its arguments are the program or its library, the number of threads, the folder of the facts, the relation that
changes, its file, the number of steps, and the rows in each. Without steps, it times fresh runs.
"""
import ctypes
import json
import resource
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gyre
import numpy
from gyre import _abi

FRESH_RUNS = 3
MOST_READ = 1000  # The changes of a larger batch are found and counted, but not made Python objects.
LARGE_BATCH = 100  # From so many rows on, numbers are passed as arrays.


def batches(file: Path, types: list[str], steps: int, rows: int) -> Iterator[Any]:
    """Holds little more than the file's bytes, which the unchanged process holds too."""
    text = file.read_bytes()
    starts = numpy.flatnonzero(numpy.frombuffer(b"\n" + text, numpy.uint8) == ord("\n")).astype(numpy.uint32)
    random = numpy.random.default_rng(1)
    yield None
    for _ in range(steps):
        lines = (text[starts[line]:starts[line + 1] - 1] for line in random.integers(len(starts) - 1, size=rows))
        if rows >= LARGE_BATCH and set(types) == {"number"}:
            yield numpy.fromiter((int(cell) for line in lines for cell in line.split()), numpy.int64).reshape(rows, -1)
        else:
            typed = (zip(line.decode().split("\t"), types) for line in lines)
            yield [tuple(int(cell) if kind == "number" else cell for cell, kind in row) for row in typed]


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    program, threads, facts, relation, file, steps, rows = sys.argv[1:]

    def opened() -> gyre.Instance:
        if program.endswith(".so"):
            return gyre.load(program).instance(threads=int(threads))
        return gyre.instance(Path(program), threads=int(threads), options=["-w"])

    def loaded() -> gyre.Instance:
        instance = opened()
        instance.insert_folder(facts)
        return instance

    figures: dict[str, Any] = {"removals": [], "additions": []}
    with opened() as empty:
        types = [column.type for column in empty.relations[relation].columns]
        outputs = [name for name, own in empty.relations.items() if own.is_output]
    changes = batches(Path(facts, file), types, int(steps) + (steps != "0"), int(rows))
    next(changes)
    with loaded() as instance:
        fresh = [seconds_of(instance.run)]
        sizes = [instance.size(name) for name in outputs]

        def step(change: Callable[[str, Any], object], batch: Any) -> None:
            change(relation, batch)
            instance.run()
            for name in outputs:
                if int(rows) > MOST_READ:
                    for side in (_abi.ADDED, _abi.REMOVED):
                        instance._api.change_size(instance._handle, name.encode(), side, ctypes.c_uint64())
                else:
                    instance.added(name)
                    instance.removed(name)

        for batch in changes:
            figures["removals"].append(seconds_of(lambda: step(instance.remove, batch)))
            figures["additions"].append(seconds_of(lambda: step(instance.insert, batch)))
        figures["kilobytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        if sizes != [instance.size(name) for name in outputs]:
            sys.exit("the outputs are not as they were")
    while steps == "0" and len(fresh) < FRESH_RUNS:
        with loaded() as instance:
            fresh.append(seconds_of(instance.run))
    print(json.dumps(figures | {"fresh": min(fresh)}))


if __name__ == "__main__":
    main()
