"""The work of ordinary rules, counted in rows, follows the size of their input and answer."""
import os
import unittest
from pathlib import Path

from bench.growth.catalog import CASES, QUADRATIC
from bench.growth.trial import Trial

SMALL, LARGE = 500, 4000
MOST_GROWTH = 16  # Linear work grows 8 times, n log² n about 14 times, and quadratic work 64 times.
LITTLE_WORK = 30 * LARGE  # The larger size may get a plan that counts more rows, and still takes less time.


class GrowthTest(unittest.TestCase):
    def test_work_grows_near_linearly(self) -> None:
        trial = Trial(Path(os.environ["GYRE"]).resolve(), timeout=120)
        for case in CASES:
            if case in QUADRATIC:
                continue
            with self.subTest(case.name):
                small, large = (trial.rows(case, size) for size in (SMALL, LARGE))
                self.assertLessEqual(large, max(MOST_GROWTH * small, LITTLE_WORK))
