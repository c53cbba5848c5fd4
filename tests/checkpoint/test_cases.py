"""The cases of tests/cases, each killed and resumed."""
import os
from pathlib import Path
from unittest import mock

from tests.cases import test_cases
from tests.queries.harness import ROOT


class InterruptedCasesTest(test_cases.CasesTest):
    def setUp(self) -> None:
        self.enterContext(mock.patch.object(test_cases, "PLANS", [""]))
        self.enterContext(mock.patch.dict(os.environ, GYRE=str(Path(__file__).with_name("interrupted.py")),
                                          GYRE_BUILD=str(Path(os.environ["GYRE"]).parent), PYTHONPATH=str(ROOT)))
