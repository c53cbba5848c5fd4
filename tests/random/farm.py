"""A case as a farm. A stand-in for Dask runs the batches, since Dask takes seconds to start."""
import os
import re
import shlex
from dataclasses import replace
from random import Random

from tests.random.case import Case
from tests.random.draws import draw_for
from tests.random.judge import command
from tests.random.python_command import PYTHON, ROOT, WITH_PACKAGE
from tests.random.trial import Trial

MOST_CANDIDATES = 5


def choices_of_units(case: Case, seed: int) -> list[list[str]]:
    """Options that name relations which rules read. Those of one column, as sources are, tend to come first."""
    read = set(re.findall(r"(\w+)\(", " ".join(literal for each in case.statements for literal in each.body)))
    draws = {name: draw_for(seed, name) / (4 if len(types) == 1 else 1)
             for name, types in case.relations().items() if types and name in read}
    return [["--each", name] for name in sorted(draws, key=draws.__getitem__)[:MOST_CANDIDATES]]


def farm(case: Case, options: list[str], seed: int) -> Trial:
    stand_in = shlex.join([*PYTHON, str(ROOT / "tests/farm/without_dask.py")])
    words = [*WITH_PACKAGE, "GYRE_PYTHON=./python", f"GYRE_CUTS={Random(seed).choice([0, 2, 5, 5])}",
             *command(os.environ["GYRE"], case, options, "out", verb="farm")]
    return Trial(replace(case, files={"python": f'#!/bin/sh\nexec {stand_in} "$@"\n'}), shlex.join(words))
