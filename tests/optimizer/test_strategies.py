"""Strategies that only data of some size brings about keep the reference evaluator's answers."""
import json
import unittest
from random import Random

from tests.optimizer.profiles import profile_of

MAZE = """.decl cell(x: number, y: number, cost: number) .input cell
.decl best(x: number, y: number, label: number) keep min(label) .output best
best(x, y, cost) :- cell(x, y, cost).
best(a, b, l) :- best(x, y, l), (a = x + 1, b = y ; a = x, b = y + 1), cell(a, b, _).
"""
SEARCHES = """.decl edge(from: number, to: number) .input edge
.decl hops(source: number, vertex: number, n: number) keep min(n) .output hops
hops(s, s, 0) :- edge(s, _).
hops(s, y, n + 1) :- hops(s, x, n), edge(x, y).
.decl total(source: number, n: number) .output total
total(s, t) :- edge(s, _), t = sum n : hops(s, _, n).
"""
DEEPEST = """.decl edge(from: number, to: number) .input edge
.decl depth(vertex: number, value: {0}) keep min(value) .output depth
depth(v, {1}) :- edge(v, _), v < 40.
depth(y, d - {1}) :- depth(x, d), edge(x, y).
"""
SIDES = """.decl given(x: number, y: number, v: number) .input given
.decl a(k: number, v: number) a(x * 3, v) :- given(x, _, v).
.decl b(v: number, k: number) b(v, y * 2) :- given(_, y, v).
.decl r(v: number, n: number) .output r
"""


class StrategiesTest(unittest.TestCase):
    def test_a_table_hands_over_to_microsteps_when_its_keys_keep_changing(self) -> None:
        rising = [f"{x}\t{y}\t{x + y}" for x in range(24) for y in range(24)]
        falling = [f"{x}\t{y}\t{-x - y}" for x in range(24) for y in range(24)]
        self.assertEqual(profile_of(self, MAZE, {"cell": rising})["loops"][0]["strategy"], "microstep")
        self.assertEqual(profile_of(self, MAZE, {"cell": falling})["loops"][0]["strategy"], "incremental")
        on_partitions = profile_of(self, MAZE, {"cell": rising}, "--partitions", "2")
        self.assertEqual(on_partitions["loops"][0]["strategy"], "microstep")

    def test_supersteps_go_on_where_microsteps_give_up(self) -> None:
        """Each step makes the value better, so taking the best row first is of no use."""
        edges = [f"{vertex}\t{vertex + step}" for vertex in range(6000) for step in (40, 41, 43)]
        for kind, one in ("float", "1.0"), ("number", "1"):
            for options in "", "--partitions 2":
                with self.subTest(kind=kind, options=options):
                    loop = profile_of(self, DEEPEST.format(kind, one), {"edge": edges}, *options.split())["loops"][0]
                    self.assertEqual(loop["strategy"], "incremental")

    def test_more_units_than_lanes(self) -> None:
        random = Random(1)
        for units in (1, 64, 65, 200):
            with self.subTest(units=units):
                edges = [f"{source}\t{random.randrange(units + 20)}" for source in range(units) for _ in range(2)]
                self.assertEqual(profile_of(self, SEARCHES, {"edge": edges})["loops"][0]["strategy"], "incremental")

    def test_joins_and_aggregates_on_computed_columns_merge(self) -> None:
        random = Random(2)
        rows = ["\t".join(str(random.randint(-4000, 4000)) for _ in range(3)) for _ in range(3000)]
        for rule in ["r(0, n) :- n = sum v * w : { a(k, v), b(w, k) }.", "r(v, n) :- a(k, v), n = count : b(_, k).",
                     "r(v, k) :- a(k, v), !b(_, k).", "r(v, w) :- a(k, v), b(w, k), w < v."]:
            with self.subTest(rule=rule):
                self.assertIn("merge-join", json.dumps(profile_of(self, SIDES + rule, {"given": rows})["rules"]))
