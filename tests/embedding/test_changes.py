"""Removing rows from instances, and reading what has changed."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from random import Random
from typing import Any

import gyre

from tests.embedding.test_instances import ECHO, FACT, PATHS, closure
from tests.queries.harness import ROOT

OPTIONAL = ".decl r(k: number, n: number, s: symbol) optional(n, s) .input r .output r"


class ChangesTest(unittest.TestCase):
    def test_changes_lead_from_each_result_to_the_next(self) -> None:
        for instance in (gyre.compile(PATHS).instance(), gyre.instance(PATHS)):
            random = Random(1)
            edges: set[tuple[int, int]] = set()
            before: dict[str, list[tuple[int, ...]]] = {"path": [], "last": []}
            for count in (30, 1, 1, 0, 5, 40, 1, 40):
                added, removed = ([(random.randrange(15), random.randrange(15)) for _ in range(count)] for _ in "+-")
                instance.insert("edge", added)
                instance.remove("edge", removed + sorted(edges)[:count // 2 + 1])
                edges = (edges | set(added)) - set(removed + sorted(edges)[:count // 2 + 1])
                instance.run()
                now: dict[str, list[Any]] = {
                    "path": sorted(closure(edges)), "last": sorted({(y,) for _, y in edges}, reverse=True)[:2]}
                for name, rows in now.items():
                    self.assertEqual(instance.rows(name), rows)
                    self.assertEqual(instance.added(name), [row for row in rows if row not in before[name]])
                    self.assertEqual(instance.removed(name), [row for row in before[name] if row not in rows])
                before = now
            self.assertRaisesRegex(gyre.Error, "no .output relation", instance.added, "one_way")

    def test_unknown_rows_and_facts_of_the_program_stay_as_they_are(self) -> None:
        row = (1, 2, 3.5, "é", "[1, x]")
        with gyre.instance(ECHO, {"given": [row], "flag": [()]}) as instance:
            self.assertRaisesRegex(gyre.Error, "no results until", instance.added, "echo")
            instance.run()
            instance.remove("given", [(1, 2, 3.5, "never seen", "nil"), FACT, row])
            instance.remove("flag", [()])
            instance.run()
            self.assertEqual((instance.rows("echo"), instance.removed("echo"), instance.removed("flag")),
                             ([FACT], [row], [()]))

    def test_changes_count_from_the_last_run_that_succeeded(self) -> None:
        with gyre.instance(".decl n(x: number) .input n .decl r(x: number) .output r r(6 / x) :- n(x).",
                           {"n": [(1,), (2,)]}) as instance:
            instance.run()
            instance.remove("n", [(1,)])
            instance.insert("n", [(0,), (6,)])
            self.assertRaisesRegex(gyre.Error, "by zero", instance.run)
            instance.remove("n", {"x": [0]})
            instance.run()
            self.assertEqual((instance.added("r"), instance.removed("r")), ([(1,)], [(6,)]))

    def test_missing_values(self) -> None:
        rows = [(1, None, ""), (2, 0, None), (3, -7, "x")]
        with gyre.instance(OPTIONAL, {"r": rows}) as instance:
            instance.run()
            self.assertEqual((instance.rows("r"), instance.columns("r")["n"].tolist()), (rows, [None, 0, -7]))
            instance.remove("r", [(1, None, None), (2, 0, None)])
            instance.run()
            self.assertEqual(instance.removed("r"), [(2, 0, None)])
            self.assertRaisesRegex(gyre.Error, "column k .* `optional", instance.insert, "r", [(None, 1, "")])

    def test_the_cpp_wrapper(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "p.dl").write_text(OPTIONAL)
        subprocess.run([os.environ["GYRE"], "compile", "p.dl", "-o", "libq.so"], cwd=folder, check=True)
        subprocess.run(["c++", "-std=c++20", "-Wall", "-Werror", ROOT / "tests/embedding/changes.cc", "-I.",
                        "-I", ROOT / "runtime/api/include", "-L.", "-lq", f"-Wl,-rpath,{folder}"], cwd=folder,
                       check=True)
        self.assertEqual(subprocess.run([folder / "a.out"]).returncode, 0)
