"""A case as a compiled library whose input changes in steps, with a run after each."""
import os
import shlex
from dataclasses import replace
from functools import partial

from tests.random.case import Case, text_of
from tests.random.churn import Step, change_lines, history
from tests.random.judge import Outcome
from tests.random.python_command import PYTHON, WITH_PACKAGE
from tests.random.transcript import answers_in, as_run
from tests.random.trial import Comparison, Trial


def comparisons(steps: dict[str, Step], got: Outcome, expected: Outcome) -> list[Comparison]:
    answers = answers_in(got, len(steps))
    if answers is None or got.status != 0:
        return [Comparison(got, expected)]
    return [Comparison(as_run(answer, got.step_results.get(folder, {})), step.expected, folder)
            for (folder, step), answer in zip(steps.items(), answers)]


def library(case: Case, options: list[str], seed: int) -> Trial:
    steps = {f"step-{number}": step for number, step in enumerate(history(case, seed))}
    files = {f"first/{name}.facts": text_of(rows) for name, rows in steps["step-0"].case.inputs.items()}
    files |= {f"{folder}/changes.txt": text_of(change_lines(step)) for folder, step in steps.items()}
    words = [*WITH_PACKAGE, f"GYRE={os.environ['GYRE']}", *PYTHON, "-m", "tests.random.library_steps", "p.dl",
             *(f"--step={folder}" for folder in steps), *case.options, *options]
    return Trial(replace(case, files=files), shlex.join(words), partial(comparisons, steps),
                 {folder: step.case for folder, step in steps.items()})
