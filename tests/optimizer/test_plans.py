"""Plans do little work, counted in rows, even where the estimates mislead."""
import unittest
from itertools import product
from random import Random
from typing import Any

from tests.optimizer.profiles import profile_of

CHAIN = """.decl a(x: number, y: number) .input a
.decl b(y: number, z: number) .input b
.decl c(z: number, w: number) .input c
.decl r(x: number, w: number) .output r
r(x, w) :- a(x, y), b(y, z), c(z, w).
"""
FIELDS = """.decl given(field: number, context: number, base: number, value: number) .input given
.decl next(base: number, later: number) .input next
.decl stored(field: number, context: number, base: number, value: number) .output stored
stored(f, c, b, v) :- given(f, c, b, v).
stored(f, c, later, v) :- stored(f, c, b, v), next(b, later), stored(f, c, later, _).
"""
SETS = """.decl made(variable: symbol, object: symbol) .input made
.decl flow(from: symbol, to: symbol) .input flow
.decl dead(object: symbol) .input dead
.decl points(variable: symbol, object: symbol) .output points
points(v, o) :- made(v, o).
points(w, o) :- points(v, o), flow(v, w), !dead(o).
"""


def plans(profile: Any) -> list[Any]:
    return [plan for rule in profile["rules"] for plan in rule["plans"]]


def work(profile: Any) -> int:
    return sum(step["rows"] for plan in plans(profile) for step in plan["by_step"] if step)


def lines(rows: Any) -> list[str]:
    return ["\t".join(map(str, row)) for row in rows]


class PlansTest(unittest.TestCase):
    def test_a_plan_that_meets_a_hub_is_abandoned(self) -> None:
        """All of `a` leads to one value that is rare in `b` and `c`, and whose rows in `c` lead nowhere."""
        starts, hub, rows = 4000, 700, 100_000
        cycle = CHAIN.replace("c(z, w).", "c(z, w), d(w, x).") + ".decl d(w: number, x: number) .input d"
        profile = profile_of(self, cycle, {
            "a": lines((x, x) for x in range(starts)),
            "b": lines((y, 0 if 0 < y < starts else y + 1) for y in range(rows)),
            "c": lines([*((0, -w) for w in range(1, hub)), *((z, z) for z in range(1, rows))]),
            "d": lines((w, (w - 1) % starts) for w in range(1, rows))}, expected={"r.csv": ["0\t1"]})
        self.assertGreater(sum(plan["abandoned_runs"] for plan in plans(profile)), 0)
        self.assertLess(work(profile), starts * hub / 2)

    def test_a_long_recursion_follows_its_working_set(self) -> None:
        random = Random(1)
        given = [(random.randrange(3), random.randrange(3), base, 0) for base in range(300) for _ in range(30)]
        first = [*given, *((f, 0, 0, 1) for f in range(3))]
        stored = set(first)
        for field, context, base, value in product(range(3), range(3), range(299), range(2)):
            if (field, context, base, value) in stored and (field, context, base + 1, 0) in stored:
                stored.add((field, context, base + 1, value))
        profile = profile_of(self, FIELDS, {"given": lines(first), "next": lines((at, at + 1) for at in range(300))},
                             expected={"stored.csv": lines(sorted(stored))})
        self.assertLess(work(profile), 30 * len(given))

    def test_a_set_passes_a_test_a_mask_at_a_time(self) -> None:
        objects, variables = 640, 40
        profile = profile_of(self, SETS, {
            "made": lines(("v0", f"o{number}") for number in range(objects)),
            "flow": lines((f"v{number}", f"v{number + 1}") for number in range(variables)),
            "dead": [f"o{number}" for number in range(0, objects, 7)]}, "--iteration", "incremental")
        self.assertLess(sum(plan["rows"] for plan in plans(profile)), objects * variables / 8)

    def test_each_step_has_its_rows_and_a_share_of_the_time(self) -> None:
        profile = profile_of(self, CHAIN, {"a": lines((x, x) for x in range(10)),
                                           "b": lines((y, z) for y in range(1000) for z in (y, y + 1)),
                                           "c": lines((z, z) for z in range(0, 5000, 2))})
        [plan] = plans(profile)
        self.assertEqual([step["rows"] for step in plan["by_step"]], [10, 20, 10, 10])
        self.assertTrue(all(step["estimated_rows"] > 0 for step in plan["by_step"]))
        self.assertAlmostEqual(sum(step["seconds"] for step in plan["by_step"]), plan["seconds"])

    def test_a_hub_that_samples_miss_is_found(self) -> None:
        spokes = 60_000
        profile = profile_of(self, """.decl given, e(a: number, b: number) .input given
e(a, b) :- given(a, b). e(b, a) :- e(a, b).
.decl n(triangles: number) .output n
.decl t(a: number, b: number, c: number)
t(a, b, c) :- e(a, b), e(b, c), e(c, a).
n(k) :- k = count : t(_, _, _).""", {"given": lines(pair for i in range(1, spokes) for pair in ((0, i), (i, i + 1)))},
                             expected={"n.csv": [str(6 * (spokes - 2))]})
        self.assertLess(sum(plan["rounds"] for plan in plans(profile)), spokes * spokes / 4)
