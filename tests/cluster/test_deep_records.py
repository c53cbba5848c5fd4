"""Deep and shared records are hashed, compared, placed and sent in time for their distinct parts."""
import json

from tests.cluster.jobs import JobTest
from tests.optimizer.profiles import profile_of

LIST = """.type List = [head: number, tail: List]
.decl edge(from: number, to: number) .input edge
.decl walk(l: List, at: number)
walk(nil, 0).
walk([x, l], y) :- walk(l, x), edge(x, y).
.decl total(n: number) .output total
total(t) :- t = sum hash(l) % 1000 : walk(l, _).
"""
TREE = """.type Tree = Leaf {name: symbol} | Node {left: Tree, weight: float, right: Tree}
.param depth: number = 10
.decl tree(t: Tree, depth: number)
tree($Leaf("a name of several words"), 0).
tree($Node(t, 0.5, t), n + 1) :- tree(t, n), n < $depth.
.decl hashed(depth: number, hash: number) .output hashed
hashed(n, hash(t)) :- tree(t, n).
"""


class DeepRecordsTest(JobTest):
    def run_everywhere(self, program: str, *options: str) -> int:
        """Returns the bytes that three processes send in the loop."""
        self.write("p.dl", program)
        self.gyre("p.dl", *options, "-D", "one")
        for way in ["--partitions", "--processes"]:
            self.gyre("p.dl", *options, "-j", "1", "-D", way[2:], way, "3", "--profile", "p.json")
            self.assert_same_outputs(way[2:], "one")
        return sum(step["bytes_sent"] for step in json.loads(self.read("p.json"))["loops"][0]["supersteps"])

    def test_a_list_is_not_sent_again_with_each_cell(self) -> None:
        cells = 600
        self.write_edges([(vertex, vertex + 1) for vertex in range(cells)])
        self.assertIn(self.run_everywhere(LIST), range(1, 100 * cells))

    def test_a_tree_with_more_paths_than_can_be_walked(self) -> None:
        self.run_everywhere(TREE, "-p", "depth=100")

    def test_the_reference_evaluator_agrees(self) -> None:
        profile_of(self, TREE, {})
        profile_of(self, LIST, {"edge": [f"{vertex}\t{vertex + 1}" for vertex in range(100)]})

    def test_records_that_differ_only_far_from_their_top(self) -> None:
        profile_of(self, """.type Chain = [rest: Chain, last: number] .decl c(c: Chain, length: number, kind: number)
            c(nil, 0, k) :- k = range(0, 3). c([c, (n * k) % 3], n + 1, k) :- c(c, n, k), n < 250.
            .decl top(length: number, c: Chain) .output top
            top(n, m) :- n = range(0, 250, 9), m = max c : { c(c, length, _), length > n, length < n + 20 }.
            .decl best(kind: number, c: Chain) keep max(c) .output best best(k, c) :- c(c, _, k).
            .decl all(c: Chain) .output all all(c) :- c(c, _, _).""", {})

    def test_records_of_two_types_that_have_one_handle(self) -> None:
        names = """.type Names = [head: symbol, tail: Names] .decl names(l: Names, length: number)
                   names(nil, 0). names(["a", l], n + 1) :- names(l, n), n < 50. total(hash(l)) :- names(l, _).
                   .decl both(l: List, length: number) both(nil, 0). both([k, l], n + 1) :- both(l, n), n < 50, k = 0.
                   total(hash(l)) :- both(l, _)."""
        profile_of(self, names + LIST, {"edge": []})
