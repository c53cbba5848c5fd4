"""Asks one session why some rows hold and others do not. The reference evaluator checks each answer."""
import os
import shlex
from dataclasses import replace

from tests.random.case import Case
from tests.random.judge import PRINTED, Outcome, Verdict, command, reference_command
from tests.random.trial import Comparison, Trial


def proofs(case: Case, options: list[str], seed: int) -> Trial:
    reference = shlex.join(reference_command(case))
    session = shlex.join(command(os.environ["GYRE"], case, ["-w", *options], "out", verb="repl"))
    # A program in which an operation fails is not asked about.
    script = f"""#!/bin/sh
{reference} --ask {seed} > session.txt || exit 0
{session} < session.txt || exit
{reference} --check-answers {seed}
status=$?
[ $status = {Verdict.OUT_OF_STEPS.value} ] || exit $status
"""
    return Trial(replace(case, files={"ask": script}), "./ask",
                 lambda got, _: [Comparison(got, Outcome(0, "", {PRINTED: []}))])
