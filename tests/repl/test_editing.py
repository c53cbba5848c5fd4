"""Retracting rows, replacing rules, undoing, ordering answers, and inferring declarations."""
import sqlite3

from tests.repl.harness import CLOSURE, ConversationTest, gyre


class EditingTest(ConversationTest):
    def test_rows_of_an_input_are_retracted_until_it_is_read_again(self) -> None:
        self.write("edge.facts", "1\t2\n2\t3\n")
        ask = "?- n = count : path(_, _).\n"
        steps = [".input edge", ":retract edge(2, 3)", ":retract edge(7, 7)", "edge(2, 3). edge(3, 4).",
                 ":retract edge(1, 2)", ":load other.dl", ":save saved.dl", ":reload"]
        self.write("other.dl", ".decl other(x: number) other(1).")
        self.assertEqual(self.converse(CLOSURE + "".join(f"{step}\n{ask}" for step in steps)).split(), list("31163336"))
        self.assertIn('// Retracted, if its input has it: "edge(1, 2) ."', self.read("saved.dl"))

    def test_a_fact_of_a_file_stays_retracted_when_another_is_loaded(self) -> None:
        self.write("p.dl", ".decl a(x: number) a(1). a(2).")
        self.write("q.dl", "a(3).")
        self.assertEqual(self.converse(":retract a(1)\n:load q.dl\n?- a(x).\n:retract a(2)\n:load p.dl\n?- a(x).",
                                       "p.dl"),
                         "2\n3\n1\n2\n3\n")

    def test_a_row_of_an_input_stays_retracted_when_more_facts_are_loaded(self) -> None:
        self.write("a.facts", "1\n2\n")
        self.write("p.dl", ".decl a(x: number) .input a a(7).")
        self.write("q.dl", "a(2). a(8).")
        self.assertEqual(self.converse(":retract a(1)\n:retract a(2)\n:load q.dl\n?- a(x).", "p.dl"), "2\n7\n8\n")

    def test_typed_facts_follow_a_new_declaration(self) -> None:
        self.write("p.dl", ".decl a(x: number)")
        self.write("q.dl", ".decl a(x: float)")
        self.write("r.dl", ".decl a(x: symbol)")
        self.assertEqual(self.converse(":run p.dl\na(3).\n:run q.dl\n?- a(x), y = x / 2.\n:run r.dl\n?- a(x).",
                                       errors=("symbol",)), "3\t1.5\n3\n")

    def test_a_plan_serves_again_after_rows_change(self) -> None:
        printed = self.converse(CLOSURE + "edge(1, 2).\n?- path(x, y).\nedge(2, 3).\n:retract edge(1, 2)\n"
                                ":profile path(x, y).")
        self.assertRegex(printed, r"^1\t2\n2\t3\nphases\n +0.0 ms  parse\n +0.0 ms  optimize")

    def test_a_bad_fact_among_many(self) -> None:
        facts = [f"a({number})." for number in range(1000)]
        facts[300], facts[600] = 'a("x").', "a($k)."
        process = gyre(self.folder, text="\n".join([".decl a(x: number) .param k: number = -1", *facts,
                                                    "?- n = count : a(_), m = min x : a(x)."]))
        self.assertEqual(process.stdout, "999\t-1\n")
        self.assertRegex(process.stderr, r"^<input>:1:3: error: .*\n.*\n.*\nnote: at line 302 of standard input\n$")

    def test_order_and_limit(self) -> None:
        start = ".decl r(a: number, b: symbol) r(1, \"x\"). r(2, \"y\"). r(3, \"x\").\n"
        for query, rows in [("r(a, b) order by b desc, a.", "2 y 1 x 3 x"),
                            ("r(a, _), order by a desc limit 2.", "3 2"),
                            ("r(a, _) limit 1.", "1"), ("r(a, _) limit 0.", ""),
                            ("r(order, _), limit = order + 1, limit > 3.", "3 4"),
                            ("r(a, _)\n order by a desc\n limit 1.", "3")]:
            with self.subTest(query):
                self.assertEqual(self.converse(f"{start}?- {query}").split(), rows.split())
        self.converse(f"{start}?- r(a, _) order by b.\n?- r(a, _) order by a limit x.",
                      errors=("no column 'b'", "may end"))

    def test_undo(self) -> None:
        self.write("more.txt", "8 9\n")
        ask = "?- n = count : path(_, _).\n"
        steps = ["edge(1, 2). edge(2, 3). edge(3, 4).", ":undo", ":retract edge(1, 2)", ":input edge more.txt", ":undo",
                 ":undo", ":undo", ":undo"]
        self.assertEqual(self.converse(CLOSURE + "".join(f"{step}\n{ask}" for step in steps)).split(), list("63121310"))
        self.assertEqual(self.converse(".decl a(x: number)\nb(1).\n:undo\n:undo\n:relations",
                                       errors=("'b'", "nothing")), "")

    def test_replacing_the_rules_of_a_relation(self) -> None:
        text = CLOSURE + "edge(1, 2). edge(2, 3). path(9, 9).\n:replace path(x, y) :- edge(y, x)\n?- path(x, y).\n" \
            ":replace path(x, y) :- nope(x, y).\n:rules\n:undo\n?- path(1, y).\n:replace edge(1, 1)."
        self.assertEqual(self.converse(text, errors=("nope", "no rule")),
                         "2\t1\n3\t2\n9\t9\npath(x, y) :- edge(y, x) .\n2\n3\n")

    def test_a_declaration_is_inferred(self) -> None:
        self.write("people.csv", "id,full name,zip,score,2nd\n1,Ann,01234,1,\n2,Bo,99999,2.5,7\n")
        self.write("edges.txt", "# From To\n1 2\n2 3\n")
        self.write("words.tsv", "a\tb\nb\tc\n")
        self.write("rows.jsonl", '{"k": 1, "v": "7"}\n{"k": 2.5, "v": null}\n')
        with sqlite3.connect(self.folder / "t.db") as database:
            database.executescript("CREATE TABLE t(n, s); INSERT INTO t VALUES (1, 'x')")
        for file, declaration, row in [
                ("people.csv", "(id: number, full_name: symbol, zip: symbol, score: float, column2nd: number) "
                               "optional(column2nd)", "1\tAnn\t01234\t1\t"),
                ("edges.txt", "(From: number, To: number)", "1\t2"),
                ("words.tsv", "(column1: symbol, column2: symbol)", "a\tb"),
                ("rows.jsonl", "(k: float, v: symbol) optional(v)", "1\t7"),
                ("t.db", "(n: number, s: symbol)", "1\tx")]:
            with self.subTest(file):
                process = gyre(self.folder, text=f":input r {file}\n:output r")
                self.assertIn(f"\n  .decl r{declaration}\n", process.stderr)
                self.assertEqual(process.stdout.splitlines()[0], row)

    def test_a_declaration_takes_the_place_of_an_inferred_one(self) -> None:
        self.write("edges.txt", "1\t2\n")
        self.assertEqual(self.converse(":input e edges.txt\n?- e(x, y).\n.decl e(a: symbol)\n?- e(x), y = cat(x, x).\n"
                                       ":input f missing.txt\n:relations"), "1\t2\n1\t11\ne(a: symbol)\n")
