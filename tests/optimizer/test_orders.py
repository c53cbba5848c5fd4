"""Recursions do work in proportion to their results, whatever order their values or their keys call for."""
import unittest
from random import Random
from typing import Any

from tests.optimizer.profiles import profile_of
from tests.optimizer.test_plans import lines, work

SIZE = 3000
EDGE = ".decl edge(from: number, to: number, weight: number) .input edge\n"
LONGEST = {
    "every vertex is a source": """.decl best(v: number, d: number) keep max(d)
        best(x, 0) :- edge(x, _, _).
        best(y, d + w) :- best(x, d), edge(x, y, w).
        result(v, d) :- best(v, d).""",
    "negative floats": """.decl best(v: number, d: float) keep min(d)
        best(0, 0).
        best(y, d - to_float(w)) :- best(x, d), edge(x, y, w).
        result(v, to_number(-d)) :- best(v, d).""",
    "the second kept column": """.decl best(v: number, tag: number, d: number) keep max(tag, d)
        best(x, 1, 0) :- edge(x, _, _).
        best(y, t, d + w) :- best(x, t, d), edge(x, y, w).
        result(v, d) :- best(v, _, d).""",
    "a table, by subsumption": """.decl best(side: number, v: number, d: number)
        best(s, v, a) <= best(s, v, b) :- a < b.
        best(0, 0, 0).
        best(y % 2, y, d + w) :- best(_, x, d), edge(x, y, w).
        result(v, d) :- best(_, v, d).""",
}
RESULT = ".decl result(v: number, d: number) .output result\n"
LABELS = """.type Pair = [first: number, second: number]
.decl label({key}v: number, l: {type}) keep {merge}(l)
label({tag}x, {value}) :- edge(x, _, _).
label({tag}y, l) :- label({tag}x, l), (edge(x, y, _) ; edge(y, x, _)).
result(0, n) :- label({tag}0, l), n = count : label({tag}_, l).
"""
TIES = """.decl r(k: number, a: number, x: number)
r(k, a, _) <= r(k, b, _) :- b < a.
result(a, x) :- r(_, a, x).
"""
CHAIN = lines((vertex, vertex + 1, 1) for vertex in range(SIZE))


def deep_graph() -> tuple[list[tuple[int, int, int]], list[str]]:
    """Its edges, and the length of the longest path to each vertex."""
    random = Random(1)
    edges = [(max(0, to - random.randint(1, 6)), to, random.randint(1, 9)) for to in range(1, SIZE) for _ in range(3)]
    longest = [0] * SIZE
    for source, target, weight in edges:
        longest[target] = max(longest[target], longest[source] + weight)
    return edges, lines(enumerate(longest))


class OrdersTest(unittest.TestCase):
    def profile(self, rules: str, edges: list[str], result: list[str]) -> Any:
        return profile_of(self, EDGE + RESULT + rules, {"edge": edges}, expected={"result.csv": result})

    def test_longest_paths_follow_a_topological_order(self) -> None:
        edges, longest = deep_graph()
        for name, rules in LONGEST.items():
            with self.subTest(name):
                self.assertLess(work(self.profile(rules, lines(edges), longest)), 400 * SIZE)

    def test_cycles_are_followed_before_what_comes_after_them(self) -> None:
        edges, longest = deep_graph()
        small = [(target, source, -100) for source, target, _ in edges[::100]]
        for back in small, [(SIZE - 1, 0, -100 * SIZE)]:
            with self.subTest(cycles=len(back)):
                profile = self.profile(LONGEST["negative floats"], lines(edges + back), longest)
                self.assertLess(work(profile), 400 * SIZE)

    def test_supersteps_stay_where_all_keys_lie_on_many_cycles(self) -> None:
        edges, longest = deep_graph()
        back = [(target, source, -100) for source, target, _ in edges]
        profile = self.profile(LONGEST["negative floats"], lines(edges + back), longest)
        self.assertEqual(profile["loops"][0]["strategy"], "incremental")

    def test_values_without_ids_are_taken_best_first(self) -> None:
        for kind, merge, value in ("symbol", "min", "to_string(x + 100000)"), ("Pair", "max", "[-x, x]"):
            for key, tag in ("", ""), ("tag: number, ", "7, "):
                with self.subTest(kind=kind, key=key):
                    rules = LABELS.format(key=key, tag=tag, type=kind, merge=merge, value=value)
                    self.assertLess(work(self.profile(rules, CHAIN, [f"0\t{SIZE + 1}"])), 100 * SIZE)

    def test_subsumption_with_ties_compares_no_pairs(self) -> None:
        halves = self.profile(TIES + "r(0, x / 2, x) :- edge(x, _, _).", CHAIN, ["0\t0", "0\t1"])
        self.assertLess(work(halves), 20 * SIZE)
        falling = self.profile(TIES + "r(0, 0, 0). r(k, a - 1, y) :- r(k, a, x), edge(x, y, _).", CHAIN,
                               [f"{-SIZE}\t{SIZE}"])
        self.assertLess(work(falling), 20 * SIZE)

    def test_an_eqrel_is_given_only_enough_pairs_to_connect_a_class(self) -> None:
        for rule, size in [("same(a, y) :- same(a, x), edge(x, y, _).", SIZE + 1),
                           ("same(x, y) :- same(a, b), edge(a, x, _), edge(b, y, _).", SIZE + 1),
                           ("same(x, y) :- edge(x, _, w), edge(y, _, w), x != y.", SIZE)]:
            with self.subTest(rule):
                profile = self.profile(f""".decl same(a: number, b: number) eqrel
                    same(0, 1). {rule}
                    result(0, n) :- n = count : same(0, _).""", CHAIN, [f"0\t{size}"])
                self.assertLess(work(profile), 100 * SIZE)

    def test_a_version_rests_while_no_new_row_has_its_constants(self) -> None:
        profile = self.profile(f""".decl same(a: number, b: number) eqrel
            same({SIZE}, {SIZE}).
            same({SIZE}, x) :- same({SIZE}, y), edge(x, y, _).
            result(0, n) :- n = count : same({SIZE}, _).""", CHAIN, [f"0\t{SIZE + 1}"])
        self.assertLess(sum(plan["runs"] for rule in profile["rules"] for plan in rule["plans"]), SIZE + 20)
