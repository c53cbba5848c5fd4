"""After inserts, a library does only the work that they cause."""
import ctypes
import subprocess
import tempfile
import unittest
from pathlib import Path

import gyre

from tests.queries.harness import ROOT

COUNTING = """#define GYRE_FUNCTOR_BITS 64
#include <gyre/functors.h>
long calls;
gyre_number counted(gyre_number value) { ++calls; return value; }
"""
COMPONENTS = """.functor counted(number): number
.decl edge(from: number, to: number) .input edge
.decl link(from: number, to: number)
link(x, y) :- edge(x, y) ; edge(y, x).
.decl component(vertex: number, label: number) keep min(label)
component(v, v) :- link(v, _).
component(y, l) :- component(x, l), link(x, y), @counted(y) >= 0.
.decl label(label: number) .output label
label(l) :- component(_, l).
"""


class ResumingTest(unittest.TestCase):
    def test_an_edge_costs_only_what_it_changes(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        library = folder / "libcounting.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT / "runtime/api/include", "-o", library, "-xc", "-"],
                       input=COUNTING, text=True, check=True)
        calls = ctypes.c_long.in_dll(ctypes.CDLL(str(library)), "calls")
        program = gyre.compile(COMPONENTS, options=["-L", str(folder), "-l", "counting"])
        with program.instance(threads=1) as instance:
            instance.insert("edge", [(3 * group + step, 3 * group + step + 1)
                                     for group in range(2000) for step in (0, 1)])
            instance.run()
            self.assertGreaterEqual(calls.value, 6000)
            for joined, edge in enumerate([(2, 3), (7, 9), (0, 6)], start=1):
                calls.value = 0
                instance.insert("edge", [edge])
                instance.run()
                self.assertIn(calls.value, range(1, 100))
                self.assertEqual(instance.size("label"), 2000 - joined)
