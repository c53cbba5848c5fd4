"""Compiles a program to a library. For each folder STEP, inserts STEP/added, runs, and writes STEP/out.

Other options go to `gyre compile`. The instance goes on after a step that fails.
"""
import argparse
import sys
from pathlib import Path

import gyre

from tests.random.transcript import MARK


def take_step(instance: gyre.Instance, folder: Path) -> None:
    instance.insert_folder(folder / "added")
    instance.run()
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
        for folder in given.step:
            print(MARK, file=sys.stderr)
            try:
                take_step(instance, folder)
            except gyre.Error as error:
                print(error, file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except gyre.Error as failure:
        sys.exit(str(failure))
