"""The C interface, through the Python package."""
import math
import signal
import tempfile
import threading
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from random import Random
from unittest import mock

import gyre
import numpy as np

from tests.queries.harness import ROOT

ECHO = """
.type Pair = [n: number, s: symbol]
.decl given(n: number, u: unsigned, f: float, s: symbol, p: Pair)
.input given
given(0, 0, 0.5, "fact", [1, "in a fact"]).
.decl echo(n: number, u: unsigned, f: float, s: symbol, p: Pair)
echo(n, u, f, s, p) :- given(n, u, f, s, p).
.output echo
.decl flag()
.input flag
.output flag
"""
FACT = (0, 0, 0.5, "fact", "[1, in a fact]")

COUNTER = """
.param last: number
.decl counted(n: number) keep max(n)
counted(0).
counted(n + 1) :- counted(n), n < $last.
.output counted
"""

PATHS = """
.decl edge(from: number, to: number)
.input edge
.decl path(from: number, to: number)
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z).
.output path
.decl one_way(from: number, to: number)
one_way(x, y) :- path(x, y), !path(y, x).
.printsize one_way
.decl last(to: number)
last(y) :- edge(_, y).
.output last(order="to desc", limit=2)
"""


def closure(edges: set[tuple[int, int]]) -> set[tuple[int, int]]:
    paths = set(edges)
    while new := {(x, z) for x, y in paths for w, z in edges if y == w} - paths:
        paths |= new
    return paths


class InstancesTest(unittest.TestCase):
    echo: gyre.Program
    counter: gyre.Program
    paths: gyre.Program

    @classmethod
    def setUpClass(cls) -> None:
        cls.echo, cls.counter, cls.paths = map(gyre.compile, (ECHO, COUNTER, PATHS))

    def test_integers_that_no_float_holds_are_refused(self) -> None:
        with gyre.compile(".decl f(x: float) .input f .output f").instance() as instance:
            for inexact in ([2**53 + 1], [-2**53 - 1], [np.int64(2**53 + 1)], np.array([1, 2**53 + 1]),
                            np.array([-2**63 + 1]), np.array([2**64 - 1], np.uint64), [np.uint64(2**63 + 1)]):
                with self.subTest(inexact), self.assertRaisesRegex(gyre.Error, "no float is exactly"):
                    instance.insert_columns("f", [inexact])
            for exact in (np.array([-3, 2**53]), np.array([-2**63, 2**60]), np.array([], int), [2**70, math.inf]):
                instance.insert_columns("f", [exact])
            instance.run()
            self.assertEqual([x for x, in instance.rows("f")], [-2**63, -3, 2**53, 2**60, 2**70, math.inf])

    def test_each_warning_of_the_compiler_is_one_of_python(self) -> None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            gyre.compile(".decl e(x: number, y: number) .input e\n.decl r(x: number) .output r\n"
                         "r(x) :- e(x, y).\nr(x) :- e(z, x).")
        self.assertEqual([(each.category, each.filename) for each in caught], [(gyre.CompilerWarning, __file__)] * 2)
        self.assertRegex(str(caught[1].message), r"^program\.dl:4:11: warning: 'z' occurs only once.*\n  r\(x\)")

    def test_lists_relations_and_parameters(self) -> None:
        self.assertEqual({name: (r.is_input, r.is_output, r.is_counted)
                          for name, r in self.paths.instance().relations.items()},
                         {"edge": (True, False, False), "path": (False, True, False),
                          "one_way": (False, False, True), "last": (False, True, False)})
        self.assertEqual([column.kind for column in self.echo.instance().relations["echo"].columns], list(gyre.Kind))
        self.assertEqual(self.counter.instance().parameters,
                         {"last": gyre.Attribute("last", "number", gyre.Kind.NUMBER)})

    def test_values_come_back_unchanged(self) -> None:
        rows = [(-2**63, 2**64 - 1, -math.inf, "", "nil"), FACT, (2**63 - 1, 1, 1e-300, "é\t\0\"", "[-1, x]")]
        with self.echo.instance() as instance:
            instance.insert("given", [rows[0], rows[2], rows[0]])
            instance.run()
            self.assertEqual((instance.rows("echo"), instance.rows("flag")), (rows, []))
            instance.insert("flag", [()])
            instance.run()
            self.assertEqual(instance.rows("flag"), [()])

    def test_a_bad_row_inserts_nothing(self) -> None:
        good = (1, 1, 1.0, "a", "nil")
        with self.echo.instance() as instance:
            for column, value in [(0, 1.5), (0, "1"), (0, 2**63), (1, -1), (2, "1"), (2, None), (3, 1), (4, "[1]")]:
                with self.subTest(value=value), self.assertRaisesRegex(gyre.Error, f"column {'nufsp'[column]} of"):
                    instance.insert("given", [good, (*good[:column], value, *good[column + 1:])])
            with self.assertRaisesRegex(gyre.Error, "has 5 values"):
                instance.insert("given", [good[1:]])
            with self.assertRaisesRegex(gyre.Error, 'no .input relation "echo"; it has given, flag'):
                instance.insert("echo", [good])
            with self.assertRaisesRegex(gyre.Error, "no results until"):
                instance.rows("echo")
            instance.run()
            self.assertEqual(instance.rows("echo"), [FACT])
        with self.assertRaisesRegex(gyre.Error, "closed"):
            instance.run()

    def test_numpy_columns(self) -> None:
        sources = np.arange(0, 400_000, dtype=np.int32)[::2]
        with self.paths.instance() as instance:
            instance.insert_columns("edge", {"to": sources + 1, "from": sources})
            for columns in ([sources, sources[1:]], [sources, sources / 2], [sources]):
                self.assertRaises(gyre.Error, instance.insert_columns, "edge", columns)
            instance.run()
            path = instance.columns("path")
            self.assertTrue(np.array_equal(path["from"], sources) and np.array_equal(path["to"], sources + 1))

    def check_growing_graph(self, seed: int) -> None:
        random = Random(seed)
        edges: set[tuple[int, int]] = set()
        with self.paths.instance(threads=seed) as instance:
            for vertices in (3, 3, 10, 30, 30):
                ids = [vertex * (10**15 if vertex > 12 else -1) for vertex in range(vertices)]
                added = [(random.choice(ids), random.choice(ids)) for _ in range(vertices // 2)]
                edges.update(added)
                instance.insert("edge", added)
                instance.run()
                paths = closure(edges)
                self.assertEqual(instance.rows("path"), sorted(paths))
                self.assertEqual(instance.size("one_way"), sum((y, x) not in paths for x, y in paths))
                self.assertEqual(instance.rows("last"), sorted({(y,) for _, y in edges}, reverse=True)[:2])

    def test_instances_grow_side_by_side(self) -> None:
        with ThreadPoolExecutor(6) as pool:
            self.assertEqual(len(list(pool.map(self.check_growing_graph, range(12)))), 12)

    def test_parameters(self) -> None:
        with self.counter.instance() as instance:
            self.assertRaisesRegex(gyre.Error, "'last' has no default", instance.run)
            self.assertRaisesRegex(gyre.Error, "it has last", instance.set_parameter, "first", 1)
            self.assertRaisesRegex(gyre.Error, "bad value", instance.set_parameter, "last", 1.5)
            for last in (5, 2):
                instance.set_parameter("last", last)
                instance.run()
                self.assertEqual(instance.rows("counted"), [(last,)])

    def test_cancel_and_ctrl_c_leave_it_usable(self) -> None:
        with self.counter.instance() as instance, ThreadPoolExecutor(1) as pool:
            instance.set_parameter("last", 2**62)
            endless = pool.submit(instance.run)
            while not wait([endless], timeout=0.05).done:
                instance.cancel()
            self.assertRaises(gyre.Cancelled, endless.result)

            self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
            with self.assertRaises(KeyboardInterrupt):
                threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
                instance.run()
            instance.set_parameter("last", 3)
            instance.run()
            self.assertEqual(instance.rows("counted"), [(3,)])

    def test_memory_limit(self) -> None:
        with self.paths.instance(memory_limit=1 << 20) as instance:
            instance.insert("edge", [(vertex, vertex + 1) for vertex in range(5000)])
            self.assertRaisesRegex(gyre.Error, "out of memory", instance.run)

    def test_files(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "good.csv").write_text("b,a\n2,1\n")
        (folder / "bad.txt").write_text("5 6\n6 x\n")
        with gyre.compile(ROOT / "queries/connected_components.dl").instance() as instance:
            instance.insert_file("edge", folder / "good.csv", columns=["a", "b"])
            self.assertRaisesRegex(gyre.Error, "bad.txt:2", instance.insert_file, "edge", folder / "bad.txt")
            self.assertRaisesRegex(gyre.Error, "edge.facts", instance.insert_folder, folder)
            instance.run()
            instance.write_file("component", folder / "out.csv")
        self.assertEqual((folder / "out.csv").read_text(), "vertex,label\n1,1\n2,1\n")

    def test_options_settle_an_ambiguous_file(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "p.dl").write_text(".decl e(a: symbol, b: symbol) .input e .output e")
        (folder / "joined.csv").write_text("a,b\nx,y\na,b\ny ,x\n")
        with gyre.compile(folder / "p.dl").instance() as instance:
            self.assertRaisesRegex(gyre.Error, "repeated", instance.insert_file, "e", folder / "joined.csv")
            instance.insert_file("e", folder / "joined.csv", spaces="trim", repeated_header="skip")
            (folder / "genes").write_text("u pp v\n")
            instance.insert_file("e", folder / "genes", format="sif")
            (folder / "signs").write_text("+ add\n% mod\n")
            instance.insert_file("e", folder / "signs", comments="keep")
            instance.run()
            self.assertEqual(instance.rows("e"), [("%", "mod"), ("+", "add"), ("u", "v"), ("x", "y"), ("y", "x")])

    def test_another_abi_version_is_refused(self) -> None:
        with mock.patch("gyre._abi.VERSION", 4):
            self.assertRaisesRegex(gyre.VersionMismatch, "version 4 .* has version 3", self.echo.instance)

    def test_errors_in_the_program(self) -> None:
        self.assertRaisesRegex(gyre.Error, "^program.dl:1:1: error", gyre.compile, "missing(1).")
