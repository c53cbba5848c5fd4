import json
import unittest
from dataclasses import replace
from typing import Any

from tests.random.case import Case, Statement
from tests.random.judge import Verdict, engine_command, judge, reference_command, run


def profile_of(test: unittest.TestCase, program: str, inputs: dict[str, list[str]], *more: str) -> Any:
    """Checks the answers against the reference evaluator, on one thread and on three."""
    case = Case([Statement(program)], inputs)
    expected = run(case, reference_command(case, steps=200_000_000))
    test.assertEqual(expected.verdict, Verdict.SUCCEEDS, expected.messages)
    for options in (["-j", "1"], ["-j", "3"]):
        outcome = run(case, engine_command(case, [*options, *more, "--profile", "facts/profile.csv"]))
        results = dict(outcome.results)
        profile = json.loads("\n".join(results.pop("profile.csv")))
        test.assertIsNone(judge(replace(outcome, results=results), expected, options))
    return profile
