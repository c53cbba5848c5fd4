"""An `.iterate` block runs on its changes once they are few, with the result of bulk supersteps."""
import unittest
from typing import Any

from tests.optimizer.profiles import profile_of

GRAPH = """.decl edge(from: number, to: number) .input edge
.decl near(from: number, to: number)
near(x, y), near(y, x), near(x, x), near(y, y) :- edge(x, y).
"""
LABELS = """.decl label(v: number, l: number) {} .output label
label(v, v) :- near(v, v).
.iterate {{ {} label(v, m) :- near(v, v), m = min l : {{ near(v, w), label(w, l) }}. }}
"""
PEELING = """.decl core(v: number) .output core
core(v) :- near(v, v).
.iterate {
    .decl degree(v: number, n: number)
    degree(v, n) :- core(v), n = count : { near(v, w), core(w) }.
    next core(v) :- degree(v, n), n > 2.
    .until 0 = count : core(_).
}
"""
RING, TAIL = 30_000, 100


def graph() -> dict[str, list[str]]:
    """A wheel, in which everything settles at once, with a path that takes a superstep for each vertex."""
    wheel = [f"{end}\t{1 + v}" for v in range(RING) for end in (0, 1 + (v + 1) % RING)]
    return {"edge": wheel + [f"{v}\t{v + 1}" for v in range(RING, RING + TAIL)]}


class BlocksTest(unittest.TestCase):
    def test_the_work_follows_the_changes(self) -> None:
        labels = {"label.csv": [f"{v}\t0" for v in range(RING + TAIL + 1)]}
        for program, expected in [(LABELS.format("", "next"), labels), (LABELS.format("keep min(l)", "update"), labels),
                                  (PEELING, {"core.csv": [str(v) for v in range(RING + 1)]})]:
            with self.subTest(program):
                loops = {strategy: profile_of(self, GRAPH + program, graph(), "--iteration", strategy,
                                              expected=expected)["loops"][0]["supersteps"]
                         for strategy in ("bulk", "incremental")}
                whole, followed = ([step["changed"] for step in steps] for steps in loops.values())
                self.assertEqual(followed, whole)
                self.assertLess(loops["incremental"][10]["working_set"], 4 * TAIL)

    def test_it_is_the_default_and_bulk_turns_it_off(self) -> None:
        expected = {"core.csv": [str(v) for v in range(RING + 1)]}

        def supersteps(*options: str) -> Any:
            return profile_of(self, GRAPH + PEELING, graph(), *options, expected=expected)["loops"][0]["supersteps"]

        default, bulk = supersteps(), supersteps("--iteration", "bulk")
        self.assertLess(min(step["working_set"] for step in default), 4 * TAIL)
        self.assertGreater(min(step["working_set"] for step in bulk), RING)
