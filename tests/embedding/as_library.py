#!/usr/bin/env python3
"""Stands in for `gyre run`, by way of a compiled library. $GYRE_BUILD is the build folder."""
import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("command", choices=["run"])
    parser.add_argument("program")
    parser.add_argument("-F", default=".")
    parser.add_argument("-D", default=".")
    parser.add_argument("-j", default="0")
    parser.add_argument("-p", action="append", default=[])
    parser.add_argument("-i", action="append", default=[])
    parser.add_argument("--no-header", action="store_true")
    parser.add_argument("--partitions", help="ignored")
    given, options = parser.parse_known_args()
    build = Path(os.environ["GYRE_BUILD"])
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/libprogram.so"
        parameters = [word for setting in given.p for word in setting.split("=", 1)]
        flag = "--no-header" if given.no_header else "-i"
        parameters += [word for setting in given.i for word in (flag, setting)]
        return (subprocess.call([build / "gyre", "compile", given.program, "-o", library, *options])
                or subprocess.call([build / "gyre_run_library", library, given.j, given.F, given.D, *parameters]))


if __name__ == "__main__":
    sys.exit(main())
