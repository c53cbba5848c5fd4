"""Compiles a program to a library, and inserts the folder `first`. For each folder STEP, it then applies
STEP/changes.txt, runs, writes STEP/out, and checks the changes that are reported against the rows.

Other options go to `gyre compile`. The instance goes on after a step that fails.
"""
import argparse
import itertools
import sys
from collections.abc import Callable
from pathlib import Path

import gyre

from tests.random.churn import values_in
from tests.random.transcript import MARK

READERS: dict[gyre.Kind, Callable[[str], object]] = {gyre.Kind.NUMBER: int, gyre.Kind.UNSIGNED: int,
                                                     gyre.Kind.FLOAT: float}


def apply(instance: gyre.Instance, lines: list[str]) -> None:
    for (sign, name), changes in itertools.groupby(map(values_in, lines), lambda values: values[:2]):
        relation = instance.relations[str(name)]
        rows = [[None if text is None else READERS.get(column.kind, str)(text)
                 for column, text in zip(relation.columns, values[2:])] for values in changes]
        (instance.insert if sign == "+" else instance.remove)(relation.name, rows)


def check_changes(instance: gyre.Instance, name: str, known: dict[str, list[str]]) -> None:
    """Rows are compared as text, since NaN differs from itself."""
    before, now = known.get(name, []), list(map(repr, instance.rows(name)))
    known[name] = now
    for reported, rows, others in [(instance.added(name), now, set(before)),
                                   (instance.removed(name), before, set(now))]:
        if list(map(repr, reported)) != [row for row in rows if row not in others]:
            raise gyre.Error(f"error: wrong changes of {name}: {reported}")


def take_step(instance: gyre.Instance, folder: Path, known: dict[str, list[str]]) -> None:
    apply(instance, (folder / "changes.txt").read_text(encoding="utf-8").splitlines())
    instance.run()
    for relation in instance.relations.values():
        if relation.is_output:
            check_changes(instance, relation.name, known)
    instance.write_folder(folder / "out")
    for relation in instance.relations.values():
        if relation.is_counted:
            print(f"{relation.name}\t{instance.size(relation.name)}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", type=Path)
    parser.add_argument("--step", type=Path, action="append", required=True)
    parser.add_argument("-j", type=int, default=0)
    parser.add_argument("-p", action="append", default=[])
    given, options = parser.parse_known_args()
    with gyre.compile(given.program, ["-w", *options]).instance(given.j) as instance:
        for setting in given.p:
            instance.set_parameter(*setting.split("=", 1))
        instance.insert_folder("first")
        known: dict[str, list[str]] = {}
        for folder in given.step:
            print(MARK, file=sys.stderr)
            try:
                take_step(instance, folder, known)
            except gyre.Error as error:
                print(error, file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except gyre.Error as failure:
        sys.exit(str(failure))
