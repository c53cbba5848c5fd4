"""A closure that is read from derived points takes linear work, however it is written."""
import unittest

from tests.optimizer.profiles import profile_of
from tests.optimizer.test_plans import lines, work

LENGTH = 300
MIDDLE = LENGTH // 2
INPUTS = """.decl e(a: number, b: number, w: number) .input e
.decl mark(v: number, kind: symbol) .input mark
.decl point(v: number) point(v) :- mark(v, kind), kind != "plain".
"""
CHAIN = {"e": lines((v, v + 1, v % 3) for v in range(LENGTH)),
         "mark": lines((v, "start" if v == MIDDLE else "plain") for v in range(LENGTH + 1))}
PATH = ".decl p(a: number, b: number) p(x, y) :- e(x, y, _).\n"
LEFT = "p(x, z) :- p(x, y), e(y, z, _).\n"
RIGHT = "p(x, z) :- e(x, y, _), p(y, z).\n"
BOTH = "p(x, z) :- p(x, y), p(y, z).\n"
COSTS = ".decl d(a: number, b: number, c: number) keep min(c) d(x, y, w) :- e(x, y, w).\n"
RESULT = ".decl r(a: number, b: number) .output r\n"


class DemandTest(unittest.TestCase):
    def assert_linear(self, program: str, inputs: dict[str, list[str]], expected: list[tuple[int, int]]) -> None:
        with self.subTest(program=program):
            profile = profile_of(self, INPUTS + RESULT + program, inputs, "--iteration", "incremental",
                                 expected={"r.csv": lines(sorted(expected))})
            self.assertLess(work(profile), 40 * LENGTH)

    def test_every_form_in_either_column(self) -> None:
        for recursion in [LEFT, RIGHT, BOTH, LEFT + BOTH]:
            self.assert_linear(PATH + recursion + "r(a, b) :- point(a), p(a, b).", CHAIN,
                               [(MIDDLE, v) for v in range(MIDDLE + 1, LENGTH + 1)])
            self.assert_linear(PATH + recursion + "r(a, b) :- p(a, b), point(b).", CHAIN,
                               [(v, MIDDLE) for v in range(MIDDLE)])

    def test_readers(self) -> None:
        last = [(MIDDLE, LENGTH)]
        for reader, expected in {
            'mark(a, "start"), b = max v : p(a, v)': last,
            'a = 0, b = count : { mark(s, k), k != "plain", p(s, v) }': [(0, MIDDLE)],
            "point(a), e(b, a, _), !p(a, b)": [(MIDDLE, MIDDLE - 1)],
            "point(a), p(a, b), mark(b, _), !e(b, _, _)": last,
            "a = min v : point(v), p(a, b), !e(b, _, _)": last,
            "point(s), e(a, s, _), b = count : p(a, _)": [(MIDDLE - 1, MIDDLE + 1)],
        }.items():
            self.assert_linear(PATH + RIGHT + f"r(a, b) :- {reader}.", CHAIN, expected)

    def test_one_closure_asks_another(self) -> None:
        second = ".decl q(a: number, b: number) q(x, y) :- e(y, x, _). q(x, z) :- e(y, x, _), q(y, z).\n"
        self.assert_linear(PATH + RIGHT + second + "r(a, c) :- point(a), p(a, b), !e(b, _, _), q(b, c).", CHAIN,
                           [(MIDDLE, v) for v in range(LENGTH)])

    def test_many_starts_that_lead_to_one_end(self) -> None:
        program = """.decl p(a: number, b: number) p(x, x) :- mark(x, "plain").\n""" + RIGHT
        inputs = {**CHAIN, "mark": lines((v, "plain" if v == LENGTH else "start") for v in range(LENGTH + 1))}
        self.assert_linear(program + "r(a, b) :- point(a), p(a, b).", inputs, [(v, LENGTH) for v in range(LENGTH)])

    def test_least_costs(self) -> None:
        for recursion in ["d(x, z, c + w) :- e(x, y, w), d(y, z, c).",
                          "d(x, z, n) :- d(x, y, c), e(y, z, w), n = w + c.",
                          "d(x, z, c + w) :- d(x, y, c), d(y, z, w)."]:
            for atom in ["d(a, _, c)", "d(_, a, c)"]:
                self.assert_linear(COSTS + recursion + f"r(a, b) :- point(a), b = max c : {atom}.", CHAIN,
                                   [(MIDDLE, MIDDLE)])

    def test_costs_that_a_search_must_not_add_up(self) -> None:
        """The rules never enter the cycle, since no seed lies beyond it."""
        program = """.decl d(a: number, b: number, c: number) keep min(c) d(x, x, 0) :- mark(x, _).
                     d(x, z, c + w) :- e(x, y, w), d(y, z, c). r(a, b) :- point(a), b = count : d(a, _, _)."""
        for weight in [-1, 2**62]:
            cycle = [(1, -1, weight), (-1, -2, weight), (-2, -1, weight)]
            profile_of(self, INPUTS + RESULT + program,
                       {"e": lines([*cycle, *((v, v + 1, 1) for v in range(20))]),
                        "mark": lines((v, "plain" if v else "start") for v in range(20))})

    def test_same_generation(self) -> None:
        tree = {**CHAIN, "e": lines((v // 2, v, 0) for v in range(2, LENGTH))}
        program = """.decl p(a: number, b: number) p(x, y) :- e(a, x, _), e(a, y, _).
                     p(x, y) :- e(a, x, _), p(a, b), e(b, y, _). r(a, b) :- point(a), p(a, b)."""
        self.assert_linear(program, tree, [(MIDDLE, v) for v in range(128, 256)])

    def test_points_that_come_too_late(self) -> None:
        small = {"e": CHAIN["e"][:20], "mark": ["3\tstart"]}
        for points in ["s(v) :- point(u), p(u, v).", "s(v) :- point(v). .iterate 2 { next s(y) :- s(x), e(x, y, _). }"]:
            program = PATH + RIGHT + f".decl s(v: number) {points} r(a, b) :- s(a), p(a, b)."
            profile_of(self, INPUTS + RESULT + program, small)
