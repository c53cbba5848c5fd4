"""Statements, queries and each command, from a pipe."""
import os
import re
import subprocess

from tests.queries.harness import ROOT
from tests.repl.harness import CLOSURE, ConversationTest, gyre

CHAIN = CLOSURE + "edge(1, 2). edge(2, 3). edge(3, 4).\n"


class PipeTest(ConversationTest):
    def test_queries_of_a_closure_that_is_too_large_to_hold(self) -> None:
        self.write("edge.facts", "".join(f"{v}\t{(v * step + 1) % 30_000}\n" for v in range(30_000) for step in (1, 7)))
        self.assertEqual(self.converse(
            CLOSURE + ".input edge\n?- n = count : path(1, _).\n?- n = count : path(_, 2).\nedge(5, 30000).\n"
            "?- path(1, y), y > 29998.\n?- n = count : path(1, _).\n", "--memory-limit", "300M"),
            "30000\n30000\n29999\n30000\n30001\n")

    def test_a_resumed_recursion_fails_only_where_a_fresh_one_does(self) -> None:
        self.assertEqual(self.converse("""
            .decl edge(from: number, to: number, weight: number)
            .decl cost(vertex: number, total: number) keep min(total)
            cost(0, 0). cost(y, c + w) :- cost(x, c), edge(x, y, w).
            edge(0, 1, 9223372036854775807).
            ?- cost(1, c).
            edge(1, 2, 5). cost(1, 1).
            ?- cost(2, c)."""), "9223372036854775807\n6\n")

    def test_a_large_change_resumes_by_microsteps(self) -> None:
        self.write("edge.facts", "".join(f"{v}\t{v + 1}\t5\n" for v in range(20_000)))
        printed = self.converse("""
            .decl edge(from: number, to: number, weight: number)
            .input edge
            .decl cost(vertex: number, total: number) keep min(total)
            cost(0, 0). cost(y, c + w) :- cost(x, c), edge(x, y, w).
            ?- cost(20000, c).
            edge(0, 10, 1).
            :profile cost(20000, c)""")
        self.assertRegex(printed, r"(?s)^100000\n99951\n.*cost: \d+ rounds")

    def test_the_size_of_a_relation_that_is_kept(self) -> None:
        printed = self.converse(
            CLOSURE + ".printsize path\n.output edge\nedge(1, 2).\n?- path(x, y).\nedge(2, 3).\n:output")
        self.assertEqual(printed, "1\t2\npath\t3\n")

    def test_a_part_of_a_relation_is_not_taken_for_the_whole(self) -> None:
        self.assertEqual(self.converse(CHAIN + "?- path(2, y) ; path(3, y).\n?- n = count : path(_, _).\n"
                                       "?- path(x, 2).\n?- path(x, y), x < 2.\n"), "3\n4\n6\n1\n1\t2\n1\t3\n1\t4\n")

    def test_a_listed_relation_is_kept_across_other_queries(self) -> None:
        printed = self.converse(CHAIN + "?- path(x, y).\n?- edge(1, y).\n:profile ?- path(1, 4).\n")
        self.assertNotIn("working sets", printed)
        self.assertIn("working sets", self.converse(CHAIN + ":profile ?- path(1, 4).\n"))

    def test_plain_gyre_is_the_prompt(self) -> None:
        self.assertEqual(gyre(self.folder, text=CHAIN + "?- path(1, x), x > 2.").stdout, "3\n4\n")

    def test_a_declaration_goes_on_with_a_bar_or_a_qualifier(self) -> None:
        text = ".type Shape = Dot {}\n  | Box {w: number}\n  | Ring {\nr: number}\n" \
               ".decl best(s: Shape, n: number)\n  keep min(n)\nbest($Ring(1), 5). best($Ring(1), 2).\n" \
               ".decl inline(n: number)\ninline(7).\n?- best(s, n), inline(m).\n"
        self.assertEqual(self.converse(text), "$Ring(1)\t2\t7\n")

    def test_the_profile_shows_the_query_as_typed(self) -> None:
        self.assertIn("  ?- path(1,x).\n", self.converse(CHAIN + ":profile ?- path(1,x).\n"))

    def test_infinities_that_meet_give_what_a_fresh_run_does(self) -> None:
        rules = ".decl e(x: number, y: number, w: float)\n.decl d(v: number, x: float) keep {}(x)\n" \
                "d(y, x + w) :- d(v, x), e(v, y, w).\n"
        infinity = 'to_float("inf")'
        for keep, first, then, answer in (
                ("min", f"d(1, 5). e(1, 2, {infinity}).", f"d(1, -{infinity}).", "nan"),
                ("max", f"d(0, 1). d(1, -{infinity}). e(1, 2, {infinity}).", "d(1, 5).", "inf")):
            with self.subTest(keep):
                text = f"{rules.format(keep)}{first}\n?- d(2, _).\n{then}\n?- d(2, x).\n"
                self.assertEqual(self.converse(text), f"()\n{answer}\n")

    def test_reload_sees_a_file_with_the_same_size_and_time(self) -> None:
        self.write("edge.facts", "1\t2\n")
        before = (self.folder / "edge.facts").stat()
        with subprocess.Popen([os.environ["GYRE"], "repl"], cwd=self.folder, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True, bufsize=1) as prompt:
            assert prompt.stdin is not None and prompt.stdout is not None
            prompt.stdin.write(CLOSURE + ".input edge\n?- path(x, y).\n")
            self.assertEqual(prompt.stdout.readline(), "1\t2\n")
            self.write("edge.facts", "3\t4\n")
            os.utime(self.folder / "edge.facts", ns=(before.st_atime_ns, before.st_mtime_ns))
            self.assertEqual(prompt.communicate(":reload\n?- path(x, y).\n")[0], "3\t4\n")

    def test_the_columns_of_a_query(self) -> None:
        for query, rows in {
            "path(y, x), x = 3": "1\t3\n2\t3\n",
            "path(x, _y)": "1\n2\n3\n",
            "n = count : { path(x, _) }": "6\n",
            "edge(1, x) ; edge(x, y), y = 4": "2\n3\n",
            "edge(_, x), !edge(x, _)": "4\n",
            "path(1, 4)": "()\n",
            "path(4, 1)": "",
            "true": "()\n",
            'x = cat("é", "b"), y = 1.5': "éb\t1.5\n",
            "x = [1, [2, 3]]": "[1, [2, 3]]\n",
        }.items():
            with self.subTest(query):
                self.assertEqual(self.converse(f"{CHAIN}?- {query}.\n"), rows)

    def test_queries_that_print_alike_are_not_confused(self) -> None:
        text = ".decl n(x: number)\nn(1).\n?- n(_), _a = range(1, 2), _a / 2 = 0.\n" \
               "?- n(_), _a = range(1.0, 2.0), _a / 2.0 = 0.0.\n"
        self.assertEqual(self.converse(text), "()\n")

    def test_statements_span_lines(self) -> None:
        text = """.decl n(x:
            number) /* a
            comment */ n(1).
            .iterate 3 {
                next n(x * 2)
                    :- n(x).
            }
            ?- n(x),
               x > 0.
            """
        self.assertEqual(self.converse(text), "8\n")

    def test_a_query_may_follow_a_directive_on_its_line(self) -> None:
        self.assertEqual(self.converse(".param n: number = 2 ?- x = $n."), "2\n")

    def test_an_error_ends_only_its_statement(self) -> None:
        text = CHAIN + 'edge(4, "a"). edge(4, 5).\npath(x, y) :- edge(x, y), !path(y, x).\n?- nope(x).\n' \
            '?- edge(x, _), y = 1 / (x - 2).\n?- x = 1 ; x = "a".\n:frob\n:load\n#define A\n?- path(3, x).\nedge(5,'
        errors = ("symbol", "", "nope", "by zero", "another type", ":frob", "usage", "preprocessor", "not finished")
        self.assertEqual(self.converse(text, errors=errors), "4\n5\n")

    def test_retraction_from_typed_text_and_from_a_file(self) -> None:
        self.write("p.dl", "// edge(2, 3).\n#define N 1\n" + CHAIN)
        text = "edge(4,5).\n:retract edge(2,3)\n?- path(x, 5).\n:retract path(x,z):-path(x,y),edge(y,z).\n" \
               "?- path(x, 5).\n:retract edge( 4, 5 ).\n?- path(x, 5).\n:retract edge(9, 9).\n:reload\n?- path(x, 3)."
        self.assertEqual(self.converse(text, "p.dl", errors=("was not typed",)), "3\n4\n4\n1\n2\n")

    def test_a_declaration_in_use_stays(self) -> None:
        text = ".decl a(x: number)\na(1).\n:retract .decl a(x: number)\n?- a(x).\n:retract a(1).\n" \
               ':retract .decl a(x: number)\n.decl a(x: symbol)\na("b").\n?- a(x).'
        self.assertEqual(self.converse(text, errors=("'a'",)), "1\nb\n")

    def test_record_types_change(self) -> None:
        self.write("p.dl", ".type P = [a: number]\n.decl r(p: P)\nr([1]).\n.output r")
        self.write("q.dl", '.type P = [a: symbol, b: float]\n.decl r(p: P)\nr(["x", 0.5]).\n.output r')
        self.assertEqual(self.converse(":run p.dl\n?- r(p).\n:run q.dl\n?- r(p)."), "[1]\n[x, 0.5]\n")

    def test_input_and_output(self) -> None:
        self.write("my edges.csv", "from,to\n1,2\n2,3\n")
        self.write("bad.csv", "1,2\n2,x\n")
        text = CLOSURE + ":input edge my edges.csv\n:input edge bad.csv\n:output path all.csv\n:output nope\n"
        self.converse(text, errors=("x", "nope"))
        self.assertEqual(self.read("all.csv").split(), ["from,to", "1,2", "1,3", "2,3"])

    def test_options_settle_an_ambiguous_input(self) -> None:
        self.write("a --b.csv", "p,q\nx,y\n")
        self.write("my names.csv", "p,q\nu ,v\np,q\n")
        text = ".decl e(a: symbol, b: symbol)\n" + "".join(f":input e {rest}\n" for rest in (
            '"a --b.csv"', '"a --b.csv" --wrong', '"a --b.csv" --header=e\n?- e(a, b).',
            "my names.csv --columns e=q,p --spaces trim --repeated-header skip\n?- e(a, b)."))
        self.assertEqual(self.converse(text, errors=("--header=e", "--wrong")), "x\ty\nv\tu\n")

    def test_reload_reads_what_has_changed(self) -> None:
        self.write("edge.facts", "1\t2\n")
        text = CLOSURE + ".input edge\n?- path(1, x).\n.decl more(a: number, b: number)\nmore(1, 70).\n" \
            '.output more(filename="edge.facts")\n:output\n?- path(1, x).\n:reload\n?- path(1, x).'
        self.assertEqual(self.converse(text), "2\n2\n70\n")

    def test_run_replaces_the_last_program_run(self) -> None:
        self.write("edge.facts", "1\t2\n3\t2\n")
        self.write("fails.dl", ".decl r(x: number)\n.input r\n.output r")
        text = f":run {ROOT}/queries/pagerank.dl\n:run {ROOT}/queries/connected_components.dl\n:run fails.dl\n" \
            "?- component(3, label)."
        self.assertEqual(self.converse(text, errors=("cannot open",)), "1\n")
        self.assertEqual(self.read("component.csv"), "1\t1\n2\t1\n3\t1\n")

    def test_settings(self) -> None:
        text = ".param n: number\n.decl r(x: number)\nr($n).\n?- r(x).\n:set n 4\n?- r(x).\n:set n four\n" \
               ":set threads 3\n:set threads 0\n:set n = 5\n?- r(x).\n:set"
        self.assertEqual(self.converse(text, errors=(":set n", "four", "threads")),
                         "4\n5\nrows = 40\nthreads = 3\n$n = 5\n")

    def test_listings(self) -> None:
        text = CHAIN + ".decl best(x: number) keep max(x)\nbest(x) :- edge(x, _).\n:relations\n:rules best\n"
        self.assertEqual(self.converse(text).splitlines(), [
            "edge(from: number, to: number)", "path(from: number, to: number)", "best(x: number) keep max(x)",
            "best(x) :- edge(x, _)."])
        self.assertIn("path", self.converse(CHAIN + ":explain path(1, x)"))

    def test_a_saved_session_runs(self) -> None:
        self.write("p.dl", CLOSURE)
        self.converse("edge(1, 2).\nedge(2, 3).\n.output path\n:save s.dl\n:save s.dl\n:save p.dl\n:quit\nnonsense.",
                      "p.dl", errors=("exists",))
        self.assertEqual(self.read("p.dl"), CLOSURE)
        self.assertEqual(gyre(self.folder, "run", "s.dl").returncode, 0)
        self.assertEqual(self.read("path.csv"), "1\t2\n1\t3\n2\t3\n")

    def test_a_program_has_no_queries(self) -> None:
        self.write("p.dl", CHAIN + "?- path(1, x).")
        self.assertIn("gyre repl", gyre(self.folder, "check", "p.dl").stderr)

    def test_a_recursion_resumes_and_waits_until_it_is_needed(self) -> None:
        text = CLOSURE + "".join(f"edge({v}, {v + 1}). " for v in range(30)) + "\n:profile path(x, y)\n" \
            ":profile path(0, 29)\nedge(50, 51).\n?- edge(50, _).\nedge(-1, 28).\n:profile path(-1, 30)"
        self.assertEqual(re.findall(r"path: .*, (\d+) rows? in", self.converse(text)), ["465", "4"])

    def test_a_failing_relation_does_not_disturb_others(self) -> None:
        text = CHAIN + ".decl inverse(x: number)\ninverse(6 / x) :- edge(x, _).\n?- inverse(6).\nedge(0, 1).\n" \
            "?- edge(0, x).\n?- inverse(x).\n:retract edge(0, 1).\n?- inverse(x)."
        self.assertEqual(self.converse(text, errors=("by zero",)), "()\n1\n2\n3\n6\n")
