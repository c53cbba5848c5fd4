"""`gyre.run` and `gyre.Session`, with the tables that need no other package."""
import datetime
import json
import signal
import tempfile
import threading
import unittest
import warnings
from pathlib import Path
from unittest import mock

import gyre
import numpy as np

from tests.embedding.test_instances import COUNTER
from tests.queries.harness import ROOT
from tests.repl.harness import CLOSURE


class RunTest(unittest.TestCase):
    def test_a_file_with_options_and_parameters_and_no_compiler(self) -> None:
        with mock.patch.dict("os.environ", CC="missing"), mock.patch("subprocess.Popen", None):
            result = gyre.run(ROOT / "queries/pagerank.dl", {"edge": {"source": ["a", "b"], "target": ["b", "a"]}},
                              {"damping": 0.9}, options=["-M", "NAMED_VERTICES"])
        self.assertEqual((list(result), result["rank"].rows()), (["rank"], [("a", 0.5), ("b", 0.5)]))
        self.assertTrue(json.loads(result.profile())["loops"])
        self.assertRaisesRegex(KeyError, "one of .'rank'", result.__getitem__, "edge")

    def test_every_kind_of_input(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "e.csv").write_text("to,from\n2,1\n3,2\n")
        earlier = gyre.run(CLOSURE + "edge(1, 2). edge(2, 3).", outputs=["edge"])["edge"]
        for edges in ([(1, 2), [2, 3]], iter([(1, 2), (2, 3)]), np.array([[1, 2], [2, 3]]), folder / "e.csv", earlier,
                      {"note": [{}, {}], "to": np.array([2, 3], np.uint8), "from": [1.0, 2.0]}):
            with self.subTest(edges):
                result = gyre.run(CLOSURE + ".input edge .printsize edge", {"edge": edges}, outputs=["path"])
                self.assertEqual((list(result["path"]), result.sizes),
                                 ([(1, 2), (1, 3), (2, 3)], {"edge": 2, "path": 3}))

    def test_values_that_do_not_fit(self) -> None:
        for values, cause in [([1, 1.5], "row 2, column \"to\", read as `edge.to`: .*1.5"),
                              ([None, 1], "row 1.*`optional"),
                              ([1, 2**63], "9223372036854775808"), (["1", "x"], '"x"'), ([1, []], "type int and list"),
                              (np.array([1, 2.0**60]), "too large"), ([1], "differ in length")]:
            with self.subTest(values), self.assertRaisesRegex(gyre.Error, cause):
                gyre.run(CLOSURE, {"edge": {"from": [1, 2], "to": values}})
        self.assertRaisesRegex(gyre.Error, "it has 1 columns", gyre.run, CLOSURE, {"edge": {"from": [1]}})
        self.assertRaisesRegex(gyre.Error, "pathlib.Path", gyre.run, CLOSURE, {"edge": "edges.csv"})
        self.assertRaisesRegex(gyre.Error, "`inputs` names 'egde'", gyre.run, CLOSURE, {"egde": []})
        self.assertRaisesRegex(gyre.Error, "in the options.*--frob", gyre.run, CLOSURE, options=["--frob"])

    def test_times_and_truth_values(self) -> None:
        moment = datetime.datetime(1969, 12, 31, 23, 59, 58, 500000)
        columns = {"a": [datetime.date(1970, 1, 2)], "b": [moment], "c": [True]}
        for types, row in [(("number", "float", "number"), (86400, -1.5, 1)),
                           (("symbol",) * 3, ("1970-01-02", "1969-12-31T23:59:58.5", "true"))]:
            program = ".decl r(a: {}, b: {}, c: {}) .output r".format(*types)
            self.assertEqual(gyre.run(program, {"r": columns})["r"].rows(), [row])
        self.assertRaisesRegex(gyre.Error, "-1.5 is not a whole", gyre.run, ".decl r(b: number)", {"r": columns})

    def test_errors_warnings_and_notes(self) -> None:
        self.assertRaisesRegex(gyre.Error, r"^<text>:1:1: error: .*\n  nope\(1\).\n  \^", gyre.run, "nope(1).")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = gyre.run(CLOSURE + ".output path\npath(x, x) :- edge(x, z).", {"edge": {"a": [1], "b": [2]}})
        self.assertEqual([(each.category, each.filename) for each in caught],
                         [(gyre.CompilerWarning, __file__), (gyre.Note, __file__)])
        self.assertEqual(result.notes, [str(each.message) for each in caught])

    def test_repeated_rows_are_never_summed_silently(self) -> None:
        orders, summing = {"id": [1, 2], "price": [5, 5]}, ".decl total(n: number) total(n) :- n = sum p : sale(p)."
        self.assertRaisesRegex(gyre.Error, "table for sale: error: 1 of the 2 rows", gyre.run,
                               f".decl sale(price: number) {summing} .output total", {"sale": orders})
        self.assertEqual(gyre.run(".decl sale(price: number) keep sum(price) .output sale",
                                  {"sale": orders})["sale"].rows(), [(10,)])
        with gyre.Session(".decl sale(price: number)") as session:
            session.insert("sale", orders)
            self.assertWarnsRegex(gyre.Note, "1 of the 2 rows", session.query, "sale(p)")
            session.add(summing)
            self.assertRaisesRegex(gyre.Error, "a sum would miss", session.query, "total(n)")
            session.retract("sale(5).")
            self.assertEqual(session.query("total(n)").rows(), [(0,)])
            session.undo()
            self.assertRaisesRegex(gyre.Error, "a sum would miss", session.query, "total(n)")
            session.remove("sale", [(5,)])
            session.insert("sale", {"price": [5, 6]})
            self.assertEqual(session.query("total(n)").rows(), [(11,)])

    def test_columns_are_taken_by_name_or_refused(self) -> None:
        fields = np.array([(1, 2)], [("to", int), ("from", int)])
        self.assertEqual(gyre.run(CLOSURE, {"edge": fields}, outputs=["edge"])["edge"].rows(), [(2, 1)])
        self.assertRaisesRegex(gyre.Error, "not a dict", gyre.run, CLOSURE, {"edge": {"from": {0: 5}, "to": {0: 6}}})

    def test_floats_keep_their_own_digits(self) -> None:
        floats = {"r": {"v": np.array([0.1, np.nan], "f4")}}
        self.assertEqual(gyre.run(".decl r(v: symbol) optional(v) .output r", floats)["r"].rows(), [(None,), ("0.1",)])
        self.assertRaisesRegex(gyre.Error, "mixes floats with 9007199254740993", gyre.run, ".decl r(v: float)",
                               {"r": {"v": [2**53 + 1, 2.5]}})

    def test_progress_and_ctrl_c(self) -> None:
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        places: list[str] = []

        def interrupt(place: str) -> None:
            places.append(place)
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)

        self.assertRaises(KeyboardInterrupt, gyre.run, COUNTER, parameters={"last": 2**62}, progress=interrupt)
        with gyre.Session(COUNTER, progress=interrupt) as session:
            session.set_parameter("last", 2**62)
            self.assertRaises(KeyboardInterrupt, session.query, "counted(n)")
            session.set_parameter("last", 3)
            self.assertEqual(session.query("counted(n)").rows(), [(3,)])
        self.assertEqual(["counted" in place for place in places], [True, True])

    def test_results_show_themselves_as_text(self) -> None:
        rows = [(number, "<b>$x$" if number else "\x1b[2J") for number in range(12)]
        table = gyre.run(".decl r(n: number, s: symbol) .output r", {"r": rows})["r"]
        self.assertRegex(repr(table),
                         r"^n  s\n-  -+\n0  '\\x1b\[2J'\n1  <b>\$x\$\n(.*\n){8}12 rows, the first 10 shown$")
        self.assertIn("&lt;b&gt;<span>$</span>x", table._repr_html_())


class SessionTest(unittest.TestCase):
    def test_rules_and_rows_change(self) -> None:
        with gyre.Session(CLOSURE + ".input edge") as session:
            session.insert("edge", {"from": [1, 2], "to": [2, 3]})
            session.add("edge(3, 4). edge(4, 5).")
            first = session.query("path(1, x), x > 3")
            session.remove("edge", [(4, 5)])
            session.retract("edge(1, 2)")
            session.add("far(x) :- path(x, 4).\n.decl far(x: number)")
            self.assertEqual(session.query("?- far(x) order by x desc limit 1.").rows(), [(3,)])
            session.replace("far(x) :- edge(_, x)")
            self.assertEqual(session.query("far(x)").rows(), [(3,), (4,)])
            session.undo()
            self.assertRaisesRegex(gyre.Error, "nope", session.add, ".decl b(x: number) b(x) :- nope(x).")
            self.assertRaisesRegex(gyre.Error, "unknown relation 'b'", session.insert, "b", [(1,)])
            self.assertEqual((session.query("far(x)").rows(), repr(session.query("far(9)"))), ([(2,), (3,)], "false"))
        self.assertEqual((first.names, first.rows()), (["x"], [(4,), (5,)]))
        self.assertRaisesRegex(gyre.Error, "session is closed", session.query, "far(x)")

    def test_a_fact_comes_back_with_any_text_that_has_it(self) -> None:
        for text in ('e("#x", 5).', '.decl other(n: number) e("#x", 5).'):
            with gyre.Session('.decl e(s: symbol, n: number) keep sum(n) e("#x", 1). e("y", 2).') as session:
                session.remove("e", [("#x", 5), ("#x", 1), ("y", 2)])
                session.add(text)
                self.assertEqual(session.query("e(s, n)").rows(), [("#x", 5)])

    def test_a_declaration_is_replaced_as_an_error_advises(self) -> None:
        with gyre.Session(".decl sale(n: number) .decl total(n: number) total(n) :- n = sum p : sale(p).") as session:
            session.insert("sale", {"n": [5, 5]})
            self.assertRaisesRegex(gyre.Error, "keep sum", session.query, "total(n)")
            self.assertRaisesRegex(gyre.Error, "column", session.replace, ".decl sale(a: number, b: number)")
            session.replace(".decl sale(n: number) keep sum(n)")
            self.assertEqual(session.query("total(n)").rows(), [(10,)])

    def test_plans_last_while_only_rows_change(self) -> None:
        with gyre.Session(CLOSURE) as session:
            for vertex in range(4):
                session.insert("edge", [(vertex, vertex + 1)])
                self.assertEqual([len(session.query(query)) for query in ("edge(x, y)", "path(x, y)")],
                                 [vertex + 1, (vertex + 1) * (vertex + 2) // 2])
            self.assertEqual(json.loads(session.profile())["seconds"]["optimize"], 0)

    def test_inserted_rows_outlast_new_types(self) -> None:
        with gyre.Session(".type P = [s: symbol] .decl r(p: P, n: number) optional(n)") as session:
            session.insert("r", [("[a]", None), ("[b]", 2)])
            session.query("r(p, n)")
            session.add(".type Q = [n: number] .decl q(q: Q, s: symbol) optional(s)")
            self.assertEqual(session.query("r(p, n)").rows(), [("[a]", None), ("[b]", 2)])

    def test_reports_are_drawn_with_their_text_escaped(self) -> None:
        with gyre.Session('.decl a(s: symbol) .decl b(s: symbol) a("x"). b(cat(s, "<script>")) :- a(s).') as session:
            session.query("b(s)")
            for report in (session.explain("b(s)"), session.profile()):
                self.assertIn("<script>", report)
                self.assertRegex(report._repr_html_(), "&(amp;)?lt;script")
                self.assertNotIn("<script", report._repr_html_())
