"""A case as a compiled library that gets its input in steps, with a run after each."""
import os
import shlex
from dataclasses import replace
from functools import partial
from random import Random

from tests.random.case import Case, text_of
from tests.random.draws import arrival, late_share
from tests.random.judge import Outcome, reference_command, run
from tests.random.python_command import PYTHON, WITH_PACKAGE
from tests.random.transcript import answers_in, as_run
from tests.random.trial import Comparison, Trial


def comparisons(folders: list[str], earlier: list[Outcome], got: Outcome, expected: Outcome) -> list[Comparison]:
    answers = answers_in(got, len(folders))
    if answers is None or got.status != 0:
        return [Comparison(got, expected)]
    return [Comparison(as_run(answer, got.step_results.get(folder, {})), right, folder)
            for folder, answer, right in zip(folders, answers, [*earlier, expected])]


def rows_until(case: Case, seed: int, step: int, steps: int) -> dict[str, list[str]]:
    shares = {name: late_share(seed, name) for name in case.inputs}
    return {name: [row for row in rows if arrival(seed, row, shares[name], steps) <= step]
            for name, rows in case.inputs.items()}


def library(case: Case, options: list[str], seed: int) -> Trial:
    count = Random(seed).choice([2, 3, 4])
    steps, earlier = {}, []
    for step in range(count - 1):
        part = replace(case, inputs=rows_until(case, seed, step, count))
        # A part of the input may lack the row that ends a loop.
        if (outcome := run(part, reference_command(part))).is_usable:
            steps[f"step-{step}"] = part
            earlier.append(outcome)
    steps[f"step-{count - 1}"] = case
    files = {}
    for name in case.inputs:
        inserted: set[str] = set()
        for folder, part in steps.items():
            files[f"{folder}/added/{name}.facts"] = text_of(row for row in part.inputs[name] if row not in inserted)
            inserted.update(part.inputs[name])
    words = [*WITH_PACKAGE, f"GYRE={os.environ['GYRE']}", *PYTHON, "-m", "tests.random.library_steps", "p.dl",
             *(f"--step={folder}" for folder in steps), *case.options, *options]
    return Trial(replace(case, files=files), shlex.join(words), partial(comparisons, list(steps), earlier), steps)
