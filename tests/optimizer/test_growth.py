"""The work of ordinary rules, counted in rows, follows the size of their input and answer."""
import os
import unittest
from pathlib import Path

from bench.growth.catalog import CASES
from bench.growth.trial import Trial

SMALL, LARGE = 500, 4000
MOST_GROWTH = 16  # Linear work grows 8 times, n log² n about 14 times, and quadratic work 64 times.


class GrowthTest(unittest.TestCase):
    def test_work_grows_near_linearly(self) -> None:
        trial = Trial(Path(os.environ["GYRE"]).resolve(), timeout=20)
        for case in CASES:
            with self.subTest(case.name):
                # Reading the input is work too, and the plans of some cases do next to none.
                small, large = (size + trial.rows(case, size) for size in (SMALL, LARGE))
                self.assertLessEqual(large, MOST_GROWTH * small)
