"""A recursion is rewritten for microsteps only where that keeps its answers, adds no error and multiplies no rows."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.optimizer.profiles import profile_of

GIVEN = """.decl e(a: number, b: number) e(1, 2). e(2, 3). e(1, 3). e(3, 4).
.decl cost(a: number, c: number) cost(1, 2). cost(1, 5). cost(2, 0). cost(3, 1). cost(4, 7).
"""
KEPT = ".decl k(a: number, v: number) keep max(v) .output k k(1, 0).\n"
PLAIN = KEPT + ".decl m(a: number, v: number)\n"
BOTH = KEPT + ".decl m(a: number, v: number) keep max(v)\n"
AT_VERTEX = "m(a, v + c) :- k(a, v), cost(a, c). k(b, v + 1) :- m(a, v), e(a, b)."
ALONG_EDGE = "m(b, v + 1) :- k(a, v), e(a, b). k(a, v) :- m(a, v)."
TIED = ".decl t(a: number, v: number, x: number) .output t t(1, 0, 0). t(a, v, _) <= t(a, w, _) :- v < w.\n"


class MicrostepFormsTest(unittest.TestCase):
    def check(self, note: str, programs: dict[str, bool]) -> None:
        for program, applies in programs.items():
            with self.subTest(program), tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "p.dl")
                path.write_text(GIVEN + program)
                plan = subprocess.check_output([os.environ["GYRE"], "explain", path], text=True)
                self.assertEqual(note in plan, applies, plan)
                profile_of(self, GIVEN + program, {})

    def test_unfolding(self) -> None:
        self.check("is unfolded", {
            BOTH + AT_VERTEX + " .output m": True,
            BOTH + AT_VERTEX.replace("v + c", "v - c"): True,
            PLAIN + AT_VERTEX: True,
            PLAIN + ALONG_EDGE: True,
            BOTH + ALONG_EDGE: True,
            PLAIN + ALONG_EDGE + " .output m": False,
            BOTH + ALONG_EDGE + " m(2, 9).": False,
            BOTH + ALONG_EDGE + " k(b, v) :- k(a, v), e(a, b).": False,
            BOTH + "m(b, v) :- k(a, v), e(a, b). k(a, v) :- m(b, v), e(a, b).": False,
            # The hidden candidate would overflow.
            BOTH + "m(b, v - c * 1844674407370955161) :- k(a, v), e(a, b), cost(a, c), a = 1. "
                   "k(a, v - 9) :- m(a, v).": False,
        })

    def test_ties(self) -> None:
        self.check("the ties follow", {
            TIED + "t(b, v + 1, a) :- t(a, v, _), e(a, b).": True,
            TIED + "t(b, min(v + 1, 1), a) :- t(a, v, _), e(a, b).": True,
            TIED + "t(b, v + 1, x) :- t(a, v, x), e(a, b).": False,
            TIED + "t(b, min(v + 1, 2), v) :- t(a, v, _), e(a, b).": False,
            TIED + "t(b, 1 - v, a) :- t(a, v, _), e(a, b).": False,
        })
