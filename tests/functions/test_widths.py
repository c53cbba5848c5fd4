"""Functors with 32-bit and with 64-bit numbers, in every way to run a program."""
import subprocess
from pathlib import Path

import gyre

from tests.cli.workspace import WorkspaceTest
from tests.queries.harness import ROOT

FUNCTORS = """.functor sub(a: number, b: number): number
.functor flip(a: unsigned): unsigned
.functor scale(a: float, text: symbol, sign: number): float
.functor tail(text: symbol): symbol
"""
PROGRAM = FUNCTORS + """.decl unit(x: number)
unit(1).
.decl r(x: number, n: number, u: unsigned, f: float, s: symbol)
r(x, @sub(x, 2), @flip(to_unsigned(x)), @scale(0.25, "abc", -x), @tail("abc")) :- unit(x).
.output r
"""
ROW = {32: (1, -1, 2**32 - 2, -0.75, "bc"), 64: (1, -1, 2**64 - 2, -0.75, "bc")}
NARROW = ("--functor-bits", "32")


def line(bits: int) -> str:
    return "\t".join(map(str, ROW[bits])) + "\n"


class WidthsTest(WorkspaceTest):
    def setUp(self) -> None:
        super().setUp()
        self.build()
        self.write("p.dl", PROGRAM)

    def build(self, *options: str | Path) -> None:
        subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT / "runtime/api/include", "-o", "libfunctors.so",
                        ROOT / "tests/functions/library/either_width.c", *options], cwd=self.folder, check=True)

    def result(self, *words: str) -> str:
        self.gyre(*words)
        text = self.read("r.csv")
        (self.folder / "r.csv").unlink()
        return text

    def test_every_command_takes_the_width(self) -> None:
        for words in (["run"], ["run", "--partitions", "2"], ["farm", "--each", "unit"]):
            with self.subTest(words):
                self.assertIn("--functor-bits", self.gyre(*words, "p.dl", status=1).stderr)
                self.assertEqual(self.result(*words, "p.dl", *NARROW), line(32))
        self.assertIn(str(2**32 - 2), self.gyre("repl", "p.dl", *NARROW, piped="?- r(_, _, u, _, _).\n").stdout)

    def test_compiled_library_keeps_the_width(self) -> None:
        with gyre.compile(PROGRAM, ["-L", str(self.folder), *NARROW]).instance() as instance:
            instance.run()
            self.assertEqual(instance.rows("r"), [ROW[32]])
        with self.assertRaisesRegex(gyre.Error, "--functor-bits"):
            gyre.compile(PROGRAM, ["-L", str(self.folder)]).instance()

    def test_library_states_its_own_width(self) -> None:
        self.write("second.cpp", "#include <gyre/functors.h>\n")
        for bits, other in ((32, 64), (64, 32)):
            self.build(f"-DGYRE_FUNCTOR_BITS={bits}", "-fvisibility=default", "second.cpp")
            self.assertEqual(self.result("p.dl"), line(bits))
            self.assertEqual(self.result("p.dl", "--functor-bits", str(other)), line(bits))

    def test_width_of_a_dependency_does_not_count(self) -> None:
        self.build("-DGYRE_FUNCTOR_BITS=64")
        self.build("-Wl,--no-as-needed", (self.folder / "libfunctors.so").rename(self.folder / "libwide.so"))
        self.assertRegex(self.gyre("p.dl", status=1).stderr, r"p\.dl:1:\d+: .*`sub`.*--functor-bits.*gyre/functors\.h")

    def test_symbols_need_no_width(self) -> None:
        self.write("p.dl", '.functor tail(text: symbol): symbol\n.decl r(s: symbol)\nr(@tail("abc")).\n.output r')
        self.assertEqual(self.result("p.dl"), "bc\n")

    def test_argument_that_does_not_fit_is_an_error(self) -> None:
        for call in ("sub(2147483648, 0)", "sub(0, -2147483649)", "flip(4294967296)", 'scale(1e39, "a", 1)',
                     'scale(1e-50, "a", 1)'):
            self.write("p.dl", f"{FUNCTORS}.decl r(s: symbol)\nr(to_string(@{call})).\n.output r")
            self.assertRegex(self.gyre("p.dl", *NARROW, status=1).stderr, r"p\.dl:6:.* does not fit in the 32 bits")

    def test_conditions_guard_a_call_wherever_they_stand(self) -> None:
        self.write("p.dl", FUNCTORS + """
            .decl n(x: number)  n(-2147483648). n(2147483647). n(2147483648).
            .decl small(x: number, y: number)  small(x, y) :- n(x), x < 2147483648, y = range(0, 50).
            .decl r(x: number)  .output r
            r(y) :- n(x), y = @sub(x, 0), y < 0, x < 2147483648.
            r(y) :- n(x), y = @sub(x, 0), y > 0, small(x, z), z > y % 2.""")
        self.assertEqual(self.result("p.dl", *NARROW), "-2147483648\n2147483647\n")
