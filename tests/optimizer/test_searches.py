"""Searches and precomputed parts keep the rules on errors and guards, and show themselves in the plans."""
import unittest
from collections.abc import Sequence

from tests.optimizer.profiles import profile_of
from tests.optimizer.test_plans import lines, plans
from tests.random.case import Case, Statement
from tests.random.judge import Outcome, engine_command, run

Rows = Sequence[tuple[int, int]]
GREATEST, LEAST = 2**63 - 1, -2**63
TABLES = """.decl a, b(x: number, y: number) .input a, b
.decl r(x: number, y: number) .output r
"""
ROWS = [(x, x % 7 + 1) for x in range(200)]


def steps_of(test: unittest.TestCase, rules: str, a: Rows = ROWS, b: Rows = ROWS) -> str:
    profile = profile_of(test, TABLES + rules, {"a": lines(a), "b": lines(b)})
    return "\n".join(step for plan in plans(profile) for step in plan["steps"])


def outcome_of(rules: str, a: Rows = ROWS, b: Rows = ROWS, options: Sequence[str] = ()) -> Outcome:
    case = Case([Statement(TABLES + rules)], {"a": lines(a), "b": lines(b)})
    return run(case, engine_command(case, list(options)))


class SearchesTest(unittest.TestCase):
    def test_each_way_shows_in_the_plan(self) -> None:
        for rule, words in {
            "r(x, u) :- a(x, _), b(u, _), x / 3 = u / 3.": "/ 3 >=",
            "r(x, u) :- a(x, _), b(u, _), x + u = 50.": "solve for",
            "r(x, u) :- a(x, _), b(u, _), x % 150 = u % 150.": "#keys of",
            "r(x, n) :- a(x, _), n = count : { b(u, _), u < x }.": "counted by position",
            "r(x, n) :- a(x, _), n = min u : { b(u, _), u > x }.": "only the best row",
            "r(x, n) :- a(x, _), n = sum y : { b(u, y), u != x }.": "folded from a summary",
            "r(x, n) :- a(x, _), n = sum u * y : { b(u, y), y != 3, u < x }.": "#rows for r",
            "r(x, n) :- a(x, _), y = x % 2, n = sum u * u : { b(u, v), (v + y) % 2 = 0 }.": "remembered by",
            "r(x, y) :- a(x, y), x = range(0, y).": "test x = range",
            "r(x, u) :- a(x, _), b(u, _), (x bxor u) = 1.": "a cross product",
        }.items():
            with self.subTest(rule):
                self.assertIn(words, steps_of(self, rule))

    def test_a_join_is_no_cross_product(self) -> None:
        self.assertNotIn("cross product", steps_of(self, "r(x, u) :- a(x, y), b(u, y)."))

    def test_a_key_that_fails_is_an_error_only_under_its_guards(self) -> None:
        with_zero = [*ROWS, (5, 0)]
        for rule in ("r(x, u) :- a(x, y), b(u, v), x / y = u / v{}.",
                     "r(x, n) :- a(x, _), n = sum u / v : {{ b(u, v), u < x{} }}.",
                     "r(x, n) :- a(x, _), n = count : {{ b(u, v), u % v = x{} }}."):
            for guard in (", v != 0", ", v + x * 0 > 0"):
                with self.subTest(rule.format(guard)):
                    steps_of(self, rule.format(guard), ROWS, with_zero)
            with self.subTest(rule):
                self.assertIn("by zero", outcome_of(rule.format(""), ROWS, with_zero).messages)

    def test_a_key_that_fails_in_a_recursion_is_an_error(self) -> None:
        rules = "r(x, y) :- a(x, y).\nr(x, v - 1) :- r(x, y), r(u, v), x = u % v, y = v, v > {}."
        steps_of(self, rules.format(0))
        self.assertIn("by zero", outcome_of(rules.format(-1)).messages)

    def test_solving_adds_no_overflow(self) -> None:
        steps_of(self, "r(x, u) :- a(x, _), b(u, _), x = u + 1.", [(LEAST, 0), (3, 0)], [(u, 0) for u in range(5000)])
        steps_of(self, "r(x, u) :- a(x, _), b(u, _), x = u - 1.", [(GREATEST, 0)], [(u, 0) for u in range(5000)])

    def test_a_bound_hides_no_overflow(self) -> None:
        rule = "r(x, n) :- a(x, _), n = count : { b(u, _), u - x < 5, u - x > 0 }."
        self.assertIn("overflow", outcome_of(rule, ROWS, [*ROWS, (LEAST, 0)]).messages)

    def test_a_shortcut_hides_no_failure(self) -> None:
        nearest = "r(x, n) :- a(x, y), n = min abs(u) : b(u, y)."
        around_zero = [(u, 1) for u in (LEAST, *range(-100, 100))]
        self.assertIn("overflow", outcome_of(nearest, [(0, 1)], around_zero).messages)
        self.assertEqual(outcome_of(nearest, [(0, 1)], around_zero, ["--overflow", "wrap"]).results["r.csv"],
                         [f"0\t{LEAST}", ""])
        unused = "r(x, n) :- a(x, _), n = count : { b(u, _), _share = 10 / (u - 50), u < x }."
        self.assertIn("by zero", outcome_of(unused).messages)

    def test_a_running_total_overflows_only_if_it_does_itself(self) -> None:
        rule = "r(x, n) :- a(x, _), n = sum y : { b(u, y), u <= x }."
        swings = [(u, GREATEST if u % 4 < 2 else -GREATEST) for u in range(400)]
        steps_of(self, rule, [(x, 0) for x in range(3, 400, 4)], swings)
        self.assertIn("overflow", outcome_of(rule, [(x, 0) for x in [*range(3, 400, 4), 397]], swings).messages)

    def test_a_part_of_a_first_value_sees_the_first_values(self) -> None:
        steps_of(self, """.decl s(x: number) s(1). s(2).
r(x, y) :- a(x, y), s(z), z > 1.
r(x, u) :- s(x), s(u), x % 2 = u % 2.
.iterate 2 { next s(x) :- s(x), x < 2. next r(x, y) :- r(x, y). }""")

    def test_a_remembered_aggregate_follows_a_block(self) -> None:
        steps_of(self, """r(x, y) :- a(x, y).
.iterate 3 { next r(x, n % 5) :- r(x, y), n = sum u * v : { r(u, v), (v + y) % 3 != 0 }. }""")

    def test_a_remembered_count_meets_no_row_twice_in_a_large_group_that_grows(self) -> None:
        profile_of(self, """.decl a(k: number, c: number, w: number, v: number) keep min(v)
a(k, k % 50, 0, 0) :- k = range(1, 200000).
a(0, w % 2, w, 0) :- w = range(10, 9000).
.decl b(c: number, z: number) b(c, z) :- c = range(0, 50), z = range(0, 300).
.decl asked(k: number) asked(k) :- k = range(0, 5000).
.decl seen(n: number) .output seen
.iterate 5 {
    .decl r(k: number, n: number)
    r(k, n) :- asked(k), n = count : { a(k, c, _, _), b(c, z), z % 7 != c }.
    update a(0, $superstep % 2, -$superstep, 0) :- r(1, _).
    next seen(n) :- seen(n) ; r(0, n).
}""", {}, expected={"seen.csv": ["514"]})

    def test_a_slow_rule_is_named(self) -> None:
        rule = "r(x, n) :- a(x, _), n = count : { b(u, _), b(w, _), (x bxor u) = w * w }."
        many = [(x, 0) for x in range(100_000)]
        self.assertIn(rule, outcome_of(rule, many, many, ["--timeout", "0.5"]).messages)
