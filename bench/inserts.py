"""Times the runs of a compiled Connected Components: the first, and one after each of some new edges.

Its arguments are the library, the number of threads and the folder of the facts.
"""
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "python"))
import gyre  # noqa: E402

REPEATS = 9
NEW_VERTEX = 2**40


def timed_run(instance: gyre.Instance) -> float:
    start = time.perf_counter()
    instance.run()
    return time.perf_counter() - start


def main() -> None:
    library, threads, facts = sys.argv[1:]
    with gyre.load(library).instance(threads=int(threads)) as instance:
        instance.insert_folder(facts)
        print("first run:", timed_run(instance))
        vertices = instance.size("component")
        seconds = []
        for new in range(NEW_VERTEX, NEW_VERTEX + REPEATS):
            instance.insert("edge", [(new - 1, new)])
            seconds.append(timed_run(instance))
        if instance.size("component") != vertices + REPEATS + 1:
            sys.exit("the new vertices have no labels")
        print("new edge:", statistics.median(seconds))


if __name__ == "__main__":
    main()
