"""`gyre why` and `:why`. The random comparison checks the proofs of many more programs."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from tests.queries.harness import PATIENCE_SECONDS

EDGES = ".decl edge(from: number, to: number)\n.decl path(from: number, to: number)\npath(x, y) :- edge(x, y).\n"
CLOSURES = ["path(x, z) :- path(x, y), edge(y, z).", "path(x, z) :- edge(x, y), path(y, z).",
            "path(x, z) :- path(x, y), path(y, z)."]


def rows(answer: Any, relation: str) -> list[list[Any]]:
    return sorted(step["row"] for step in answer["steps"] if step["relation"] == relation)


class WhyTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def gyre(self, verb: str, program: str, *words: str, typed: str = "") -> "subprocess.CompletedProcess[str]":
        (self.folder / "p.dl").write_text(program, encoding="utf-8")
        return subprocess.run([os.environ["GYRE"], verb, "p.dl", *words], cwd=self.folder, input=typed,
                              capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS)

    def text(self, program: str, *words: str) -> str:
        done = self.gyre("why", program, *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def why(self, program: str, *words: str) -> Any:
        return json.loads(self.text(program, *words, "--format", "json"))

    def test_a_closure_too_large_to_hold_gives_a_shortest_chain(self) -> None:
        edges = [(vertex, (vertex + step) % 30_000) for vertex in range(30_000) for step in (1, 100)]
        (self.folder / "e.tsv").write_text("".join(f"{one}\t{other}\n" for one, other in edges))
        for closure in CLOSURES:
            answer = self.why(EDGES + closure, "path(0, 503)", "-i", "edge=e.tsv", "--memory-limit", "200M")
            self.assertEqual([step["source"] for step in answer["steps"] if "source" in step], ["e.tsv"] * 8)

    def test_a_reader_restricts_a_closure_by_its_starts(self) -> None:
        program = EDGES + CLOSURES[0] + """edge(i, i + 1) :- i = range(0, 30000).
            .decl start, seen(v: number) start(7). seen(y) :- path(x, y), start(x)."""
        self.assertEqual(rows(self.why(program, "seen(9)", "--memory-limit", "200M"), "edge"), [[7, 8], [8, 9]])
        self.assertEqual(self.why(program, "seen(3)", "--memory-limit", "200M")["attempts"][0]["bindings"],
                         {"x": 7, "y": 3})

    def test_a_long_chain_is_cut_in_the_text_and_whole_in_the_json(self) -> None:
        program = ".decl n(i: number) n(0). n(i + 1) :- n(i), i < 20000."
        text = self.text(program, "n(20000)")
        self.assertIn("by a chain of 20000 steps", text)
        self.assertIn("... 19980 more steps", text)
        self.assertIn("--format html", text)
        self.assertEqual(len(self.why(program, "n(20000)")["steps"]), 20_001)

    def test_heights_count_across_strata(self) -> None:
        program = """.decl a, b, c, d, goal(x: number) a(1). b(x) :- a(x). c(x) :- b(x). d(x) :- c(x).
            goal(x) :- d(x). goal(0) :- a(1). goal(1) :- goal(0)."""
        self.assertEqual([step["relation"] for step in self.why(program, "goal(1)")["steps"]], ["goal", "goal", "a"])

    def test_a_missing_value_is_named(self) -> None:
        program = ".decl a(k: number, v: number) optional(v) a(1, nil). .decl b(k: number) b(k) :- a(k, v), v > 0."
        attempt, = self.why(program, "b(1)")["attempts"]
        self.assertEqual((attempt["failed"], attempt["since"]), ("a(k, v)", "v is missing"))

    def test_literals_are_quoted_as_they_were_written(self) -> None:
        given = '.decl a(s: symbol, v: number) optional(v) a("p q", 4). a("r", nil). .decl b(x: symbol) '
        for rule, failed, failed_as in [
                ('b(cat(s, "!")) :- a(s, 4).', 'cat(s, "!")', '"z" = cat("p q", "!")'),
                ('b(split(s, " ")) :- a(s, 4).', 'split(s, " ")', '"z" = split("p q", " ")'),
                ('b(x) :- a(s, 4), x = extract("(z)", s).', 'extract("(z)", s)', 'extract("(z)", "p q")'),
                ('b("z") :- a(s, 4), !contains("p", s).', '!contains("p", s)', '!contains("p", "p q")'),
                ('b("z") :- mean v : { a(s, v), match("p.*", s) } > 5.',
                 'mean v : { a(s, v), match("p.*", s) } > 5.0', "4.0 > 5.0")]:
            attempt, = self.why(given + rule, 'b("z")')["attempts"]
            self.assertEqual((attempt["failed"], attempt["failed_as"]), (failed, failed_as))

    def test_atoms_that_share_no_variable_are_not_paired(self) -> None:
        program = """.decl a, b, c(u: number, t: number) a(1, t), b(1, t), c(1, t) :- t = range(0, 20000).
            .decl good(u: number) good(u) :- a(u, _), b(u, s), c(u, t), t > 20000."""
        self.assertEqual(self.why(program, "good(1)")["attempts"][0]["failed"], "t > 20000")

    def test_a_record_within_an_atom_fails_with_it(self) -> None:
        program = """.type T = L {} | N {v: number, s: symbol, rest: T} .decl t(x: T) t($L()). t($N(2, "q", $L())).
            .decl g(v: number, s: symbol) g(v, s) :- t($N(v, s, _))."""
        answer = self.why(program, 'g(1, "q")')
        self.assertEqual([(own["matched"], own["failed_as"]) for own in answer["attempts"]], [([], 't($N(1, "q", _))')])
        self.assertNotIn("notes", answer)
        self.assertIn("whole column", self.gyre("why", program, "t($N(2, _, $L))").stderr)

    def test_only_a_whole_key_has_rivals(self) -> None:
        program = ".decl pick(a: number, b: number) choice-domain a pick(1, 2)."
        self.assertEqual(["beaten_by" in self.why(program, row) for row in ("pick(1, 7)", "pick(_, 7)")], [True, False])

    def test_a_block_without_supersteps(self) -> None:
        attempt, = self.why(".decl n(x: number) n(1). .iterate 0 { next n(x + 1) :- n(x). }", "n(2)")["attempts"]
        self.assertEqual((attempt["failed"], attempt["since"]), (".iterate", "the block ran no superstep"))

    def test_each_equal_term_of_a_sum_has_its_own_source(self) -> None:
        (self.folder / "s.tsv").write_text("1\n")
        total, = self.why(".decl s(v: number) keep sum(v)\ns(1).\ns(1).", "s(3)", "-i", "s=s.tsv")["steps"]
        self.assertEqual([term["source"] for term in total["aggregates"][0]["terms"]],
                         ["p.dl:2:1", "p.dl:3:1", "s.tsv"])

    def test_a_chain_through_fields_of_records(self) -> None:
        program = """.type P = [k: number, v: number] .decl a, b(p: P) a([0, 1]). b([0, 2]).
            a([k + 1, 1]), b([k + 1, 2]) :- a([k, _]), b([k, _]), k < 5000."""
        self.assertEqual(len(self.why(program, "a([5000, 1])")["steps"]), 10_001)

    def test_a_step_is_shown_once(self) -> None:
        program = ".decl a, b, c, d(x: number) a(1). b(x) :- a(x). c(x) :- b(x). d(x) :- b(x), c(x)."
        self.assertEqual(self.text(program, "d(1)").count("b(1)  as above"), 1)

    def test_negations_tests_and_aggregates(self) -> None:
        program = """.decl sale(shop: symbol, price: number) sale("a", 4). sale("a", 5). sale("b", 1).
            .decl shut(shop: symbol) shut("b").
            .decl good(shop: symbol)
            good(s) :- sale(s, _), !shut(s), sum p : sale(s, p) > 8."""
        step = self.why(program, 'good("a")')["steps"][0]
        self.assertEqual((step["absent"], step["tests"]), (['shut("a")'], ["9 > 8"]))
        self.assertEqual([term["values"] for term in step["aggregates"][0]["terms"]], [[4], [5]])
        attempt, = self.why(program, 'good("b")')["attempts"]
        self.assertEqual((attempt["failed"], attempt["present"]["row"]), ("!shut(s)", ["b"]))

    def test_a_sum_lists_equal_lines_and_derivations(self) -> None:
        program = """.decl gift(to: number, n: number) gift(1, 3). .decl total(to: number, n: number) keep sum(n)
            total(1, 2). total(1, 2). total(t, n) :- gift(t, n)."""
        answer = self.why(program, "total(1, 7)")
        self.assertEqual([term["values"] for term in answer["steps"][0]["aggregates"][0]["terms"]], [[2], [2], [3]])
        self.assertEqual(self.why(program, "total(1, 5)")["instead"], [{"relation": "total", "row": [1, 7]}])

    def test_a_label_comes_by_a_chain_of_edges(self) -> None:
        program = """.decl edge(a: number, b: number) edge(1, 5). edge(5, 3). edge(3, 9). edge(7, 9).
            .decl label(v: number, l: number) keep min(l)
            label(v, v) :- edge(v, _). label(w, l) :- label(v, l), edge(v, w)."""
        self.assertEqual(rows(self.why(program, "label(9, _)"), "edge"), [[1, 5], [3, 9], [5, 3]])
        answer = self.why(program, "label(3, 3)")
        self.assertEqual(answer["beaten_by"], [{"relation": "label", "row": [3, 1]}])
        self.assertEqual(answer["attempts"][0]["failed"], "keep min(l)")

    def test_a_kept_row_may_rest_on_a_replaced_one(self) -> None:
        answer = self.why(".decl n(i: number) keep max(i) n(0). n(i + 1) :- n(i), i < 2.", "n(2)")
        self.assertEqual([(step["row"], "replaced" in step) for step in answer["steps"]],
                         [([2], False), ([1], True), ([0], True)])

    def test_an_equivalence_is_a_chain_of_given_pairs(self) -> None:
        program = """.decl same(a: number, b: number) eqrel same(i, i + 1) :- i = range(0, 30000).
            same(40000, 2)."""
        answer = self.why(program, "same(0, 40000)", "--memory-limit", "200M")
        self.assertEqual([answer["steps"][step]["row"] for step in answer["steps"][0]["premises"]],
                         [[0, 1], [1, 2], [40000, 2]])

    def test_a_state_shows_its_last_superstep(self) -> None:
        program = """.decl root(x: float) root(1).
            .iterate 3 { .decl half(q: float) half(1 / x) :- root(x). next root(x / 2 + q) :- root(x), half(q). }"""
        steps = self.why(program, "root(1.414216)")["steps"]
        self.assertEqual([(step["relation"], step.get("source")) for step in steps],
                         [("root", None), ("root", "before superstep 3"), ("half", None)])
        self.assertAlmostEqual(steps[1]["row"][0], 17 / 12)

    def test_records_missing_values_and_components(self) -> None:
        program = """.type Pair = [n: number, s: symbol] .type Shape = Dot {} | Box {w: number}
            .comp C { .decl a(p: Pair, s: Shape, m: number) optional(m)
                      .decl b(n: number) b(n + w) :- a([n, _], $Box(w), _). }
            .init c = C c.a([1, "x, \\"y\\"\\n"], $Box(2), nil)."""
        self.assertEqual(rows(self.why(program, "c.b(3)"), "c.a"), [[[1, 'x, "y"\n'], "$Box(2)", None]])
        self.assertTrue(self.why(program, r'c.a([1, "x, \"y\"\n"], $Box(2), nil)')["holds"])
        self.assertEqual(self.why(program, "c.b(4)")["attempts"][0]["failed_as"], "4 = 1 + 2")

    def test_each_file_is_named(self) -> None:
        (self.folder / "a.tsv").write_text("1\t2\n")
        (self.folder / "b.tsv").write_text("2\t3\n")
        answer = self.why(EDGES + CLOSURES[0] + "\nedge(3, 4).", "path(1, 4)", "-i", "edge=a.tsv", "-i", "edge=b.tsv")
        self.assertEqual(sorted((step["row"], step["source"]) for step in answer["steps"] if "source" in step),
                         [([1, 2], "a.tsv"), ([2, 3], "b.tsv"), ([3, 4], "p.dl:5:1")])

    def test_answers_follow_changes(self) -> None:
        (self.folder / "e.tsv").write_text("1\t2\n2\t3\n")
        typed = """:why path(1, 3) 0.json
            edge(1, 3).
            :why path(1, 3) 1.json
            :retract edge(1, 3).
            :retract edge(2, 3).
            :why path(1, 3) 2.json
            path(x, y + 1) :- edge(x, y).
            :why path(1, 3) 3.json
            """
        done = self.gyre("repl", EDGES + CLOSURES[0], "-i", "edge=e.tsv", typed=typed)
        self.assertEqual(done.returncode, 0, done.stderr)
        answers = [json.loads((self.folder / f"{number}.json").read_text()) for number in range(4)]
        self.assertEqual([rows(answer, "edge") for answer in answers], [[[1, 2], [2, 3]], [[1, 3]], [], [[1, 2]]])

    def test_no_text_can_end_the_script_of_the_page(self) -> None:
        text = "</script><!--<img src=x>"
        page = self.text(f'.decl a, b(s: symbol) a("{text}"). b(s) :- a(s).', f'b("{text}")', "--format", "html")
        self.assertEqual((page.count("</script>"), page.count("<img"), page.count("<!--")), (2, 0, 0))
        data = json.loads(page.split('type="application/json">')[1].split("</script>")[0])
        self.assertEqual(data["steps"][0][0], f'b("{text}")')

    def test_a_bad_question_is_an_error_that_names_its_fault(self) -> None:
        program = EDGES + ".decl name(s: symbol) .decl near(x: number) inline near(x) :- x < 2."
        for question, message in [("paht(1, 2)", "did you mean 'path'"), ("path(1)", "has 2 columns"),
                                  ("path(1, x)", "column 'to'"), ("path(1, 2), edge(1, 2)", "one row"),
                                  ("path", "one row"), ("name(bob)", "double quotes"), ("near(1)", "inline")]:
            done = self.gyre("why", program, question)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(message, done.stderr)

    def test_provenance_of_souffle_points_here(self) -> None:
        self.assertIn("gyre why", self.gyre("run", EDGES, "-t", "explain").stderr)
