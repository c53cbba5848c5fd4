import json
import unittest
from dataclasses import replace
from typing import Any

from tests.random.case import Case, Statement
from tests.random.judge import Verdict, engine_command, judge, reference_command, run


def profile_of(test: unittest.TestCase, program: str, inputs: dict[str, list[str]], *more: str,
               expected: dict[str, list[str]] | None = None) -> Any:
    """Checks the answers on one thread and on three: against these files, or else the reference evaluator's."""
    case = Case([Statement(program)], inputs)
    reference = None if expected else run(case, reference_command(case, steps=200_000_000))
    for options in (["-j", "1"], ["-j", "3"]):
        outcome = run(case, engine_command(case, [*options, *more, "--profile", "facts/profile.csv"]))
        results = dict(outcome.results)
        profile = json.loads("\n".join(results.pop("profile.csv")))
        if reference:
            test.assertEqual(reference.verdict, Verdict.SUCCEEDS, reference.messages)
            test.assertIsNone(judge(replace(outcome, results=results), reference, options))
        for name, lines in (expected or {}).items():
            test.assertEqual(results[name], [*lines, ""])
    return profile
