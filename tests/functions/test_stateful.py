"""Stateful functors, built against our version of Soufflé's headers."""
import subprocess
import tempfile
import unittest
from pathlib import Path

import gyre

from tests.cli.workspace import WorkspaceTest
from tests.queries.harness import ROOT

DECLARATIONS = """.type List = [head: number, tail: List]
.type Mixed = [n: number, u: unsigned, f: float, s: symbol]
.type Shape = Dot {} | Circle {r: number} | Box {w: number, h: number}
.type Colour = Red {} | Green {} | Blue {}
.functor width(): number stateful
.functor fresh(number): number stateful
.functor twice(symbol): symbol stateful
.functor change(Mixed): Mixed stateful
.functor negatives(number): List stateful
.functor length(List): number stateful
.functor head(List): number stateful
.functor is_minus_one(List): number stateful
.functor next_shape(Shape): Shape stateful
.functor successor(Colour): Colour stateful
.functor cycle(): List stateful
.functor give_up(symbol): number stateful
.functor throw_number(number): number stateful
.functor in_no_library(List): List stateful
.functor nor_this(number): number
"""
MANY = DECLARATIONS + """.decl unit(x: number)
unit(x) :- x = range(0, 300).
.decl r(x: number, n: number, s: symbol)
r(x, @length([x, @negatives(x)]), @twice(to_string(x))) :- unit(x).
.output r
"""
ROWS = [(x, x + 1, f"{x}{x}") for x in range(300)]
LIBRARIES = tempfile.TemporaryDirectory()


def setUpModule() -> None:
    unittest.addModuleCleanup(LIBRARIES.cleanup)
    for bits in (32, 64):
        options = ["-DRAM_DOMAIN_SIZE=64"] if bits == 64 else []
        subprocess.run(["c++", "-std=c++17", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", *options,
                        "-I", ROOT / "runtime/api/include/gyre/compat", "-o", Path(LIBRARIES.name, f"lib{bits}.so"),
                        ROOT / "tests/functions/library/stateful_functors.cpp"], check=True)


def library(bits: int) -> list[str]:
    return ["-L", LIBRARIES.name, "-l", str(bits)]


class StatefulTest(WorkspaceTest):
    def evaluate(self, body: str, bits: int, more: str = "", status: int = 0) -> subprocess.CompletedProcess[str]:
        self.write("p.dl", f"{DECLARATIONS}{more}\n.decl r(x: number)\nr(1) :- {body}.\n.output r")
        return self.gyre("p.dl", "-w", "--output", "r=-", *library(bits), status=status)

    def assert_holds(self, body: str, more: str = "") -> None:
        for bits in (32, 64):
            with self.subTest(body, bits=bits):
                self.assertEqual(self.evaluate(body, bits, more).stdout, "1\n")

    def assert_fails(self, body: str, message: str, more: str = "") -> None:
        for bits in (32, 64):
            with self.subTest(body, bits=bits):
                self.assertRegex(self.evaluate(body, bits, more, status=1).stderr, r"p\.dl:\d+:\d+: error: " + message)

    def test_the_library_states_its_width(self) -> None:
        for bits in (32, 64):
            self.assertEqual(self.evaluate(f"@width() = {bits}", bits).stdout, "1\n")

    def test_instances_of_a_component_each_call_their_functors(self) -> None:
        self.assert_holds("one.id(a), two.id(b), a != b",
                          ".comp Named { .decl id(n: number) id(@fresh(0)). } .init one = Named .init two = Named")

    def test_a_join_far_over_its_estimate_calls_once_for_each_binding(self) -> None:
        self.assert_holds("count : numbered(_, _, _) = 900000", """
            .decl a(x: number) a(x) :- x = range(0, 300).
            .decl numbered(x: number, y: number, n: number)
            numbered(x, y, @fresh(y)) :- a(x), y = range(0, 3000), x + y != -1.""")

    def test_a_packed_record_equals_the_one_that_a_rule_builds(self) -> None:
        self.assert_holds('@change([5, 4000000000, 0.25, "a"]) = [-5, 4000000001, -0.25, "a!"]')
        self.assert_holds('@change([-5, 0, 0.0, ""]) = [5, 1, 0.0, "!"]')
        self.assert_holds("@negatives(2) = [-2, [-1, nil]], @negatives(0) = nil, @length(nil) = 0")
        self.assert_holds("@is_minus_one([-1, nil]) = 1, @is_minus_one([1, nil]) = 0")

    def test_algebraic_types_have_souffles_layout(self) -> None:
        self.assert_holds("@next_shape($Box(-3, 4)) = $Circle(-12), @next_shape($Circle(1)) = $Dot(), "
                          "@next_shape($Dot()) = $Box(-1, 2)")
        self.assert_holds("@successor($Blue()) = $Green(), @successor($Green()) = $Red()")

    def test_a_list_may_be_very_long(self) -> None:
        self.assert_holds("@length(@negatives(300000)) = 300000")

    def test_a_field_must_fit_the_width(self) -> None:
        body = "@head([1, [5000000000, nil]]) = 1"
        self.assertIn("5000000000 does not fit in the 32 bits of argument 1 of the functor `head`",
                      self.evaluate(body, 32, status=1).stderr)
        self.assertEqual(self.evaluate(body, 64).stdout, "1\n")

    def test_invalid_values_are_errors(self) -> None:
        for result, message in (("symbol", "-7, which is no symbol"), ("List", "-7, which is no record"),
                                ("Colour", "-7, which is no branch of `Colour`")):
            self.assert_fails("v(_)", f"the functor `same` returned {message}",
                              f".functor same(number): {result} stateful .decl v(x: {result}) v(@same(-7)).")
        self.assert_fails("@same([1, nil]) = nil", ".* returned a record of 2 fields in place of one of 4",
                          ".functor same(List): Mixed stateful")
        self.assert_fails("@text_length(99999) = 1", ".* asked its tables for 99999, which is no symbol",
                          ".functor text_length(number): number stateful")
        self.assert_fails("@head(nil) = 1", "the functor `head` asked its tables for nil")
        self.assert_fails("@cycle() = nil", "the functor `cycle` returned a record that contains itself")

    def test_exceptions_are_errors(self) -> None:
        self.assert_fails('@give_up("it") = 1', "the functor `give_up` threw an exception: it is 100% wrong")
        self.assert_fails("@throw_number(1) = 1", "the functor `throw_number` threw an exception")

    def test_other_conditions_guard_a_call(self) -> None:
        self.assert_holds("list(l), @head(l) = 3, full(l)",
                          ".decl list, full(l: List) list(nil). list([3, nil]). full([x, nil]) :- x = range(0, 999).")

    def test_a_library_without_our_headers_is_refused_if_it_is_called(self) -> None:
        self.write("other.c", "int width(void* symbols, void* records) { return 32; }")
        subprocess.run(["cc", "-shared", "-fPIC", "other.c", "-o", "libfunctors.so"], cwd=self.folder, check=True)
        self.write("p.dl", DECLARATIONS + ".decl r(x: number) r(@width()). .output r")
        self.assertRegex(self.gyre("p.dl", "--functor-bits", "32", status=1).stderr,
                         r"p\.dl:5:\d+: error: the functor `width` is stateful.*include/gyre/compat")
        self.write("p.dl", DECLARATIONS + ".decl r(x: number) r(1). .output r")
        self.assertEqual(self.gyre("p.dl", "--output", "r=-").stdout, "1\n")

    def test_a_subsumption_calls_the_right_functor(self) -> None:
        self.assert_holds("1 = count : longest(_), longest([1, [2, nil]])",
                          ".decl longest(l: List) btree_delete longest([1, nil]). longest([1, [2, nil]]).\n"
                          "longest(a) <= longest(b) :- @length(a) < @length(b).")

    def test_every_way_to_run(self) -> None:
        self.write("p.dl", MANY)
        for words in (["run", "-j", "4"], ["run", "--partitions", "3"], ["farm", "--each", "unit"]):
            with self.subTest(words):
                self.gyre(*words, "p.dl", *library(32))
                self.assertEqual(self.read("r.csv"), "".join(f"{x}\t{n}\t{s}\n" for x, n, s in ROWS))
                (self.folder / "r.csv").unlink()
        answers = self.gyre("repl", "p.dl", *library(32), piped="?- r(123, _, s).\n?- l = @negatives(2).\n").stdout
        self.assertRegex(answers, r"(?s)123123.*\[-2, \[-1, nil\]\]")
        with gyre.compile(MANY, ["-w", *library(64)]).instance() as instance:
            instance.run()
            self.assertEqual(sorted(instance.rows("r")), ROWS)
