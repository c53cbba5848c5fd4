"""The files that `gyre compile` writes."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import gyre

PROGRAM = ".decl answer(n: number)\nanswer({}).\n.output answer\n"


class CompileTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a, b ")))

    def compile(self, name: str, text: str = PROGRAM.format(1), **environment: str) -> tuple[int, str]:
        (self.folder / "q.dl").write_text(text)
        process = subprocess.run([os.environ["GYRE"], "compile", "q.dl", "-o", name], cwd=self.folder, text=True,
                                 capture_output=True, env=os.environ | environment)
        return process.returncode, process.stderr

    def answer(self, name: str) -> object:
        with gyre.load(self.folder / name).instance() as instance:
            instance.run()
            return instance.rows("answer")[0][0]

    def test_needs_no_compiler_to_load(self) -> None:
        self.assertEqual(self.compile("libq.so"), (0, ""))
        needed = subprocess.check_output(["ldd", self.folder / "libq.so"], text=True)
        self.assertIn("libgyre_runtime", needed)
        self.assertNotRegex(needed, "LLVM|antlr|mpi|not found")

    def test_two_libraries_with_awkward_names_in_one_c_program(self) -> None:
        names = ["1 $(x)*'é", "gyre"]
        for name in names:
            self.assertEqual(self.compile(f"lib{name}.so"), (0, ""))
        (self.folder / "main.c").write_text("".join(f'#include "{number}.h"\n' for number in (0, 1)) + """
            int main(void) { return lib1___x______program() == libgyre_program(); }""".lstrip())
        for number, name in enumerate(names):
            (self.folder / f"{name}.h").rename(self.folder / f"{number}.h")
        subprocess.run(["cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c",
                        *(f"lib{name}.so" for name in names), "-Wl,-rpath,$ORIGIN"], cwd=self.folder, check=True)
        self.assertEqual(subprocess.call(self.folder / "a.out"), 0)

    def test_reading_in_pieces_and_bad_calls_from_c(self) -> None:
        self.compile("libq.so", ".decl square(n: number, s: number)\n.output square\n"
                     "square(n, n * n) :- n = range(0, 100000).\n")
        subprocess.run(["cc", Path(__file__).with_name("calls.c"), "-I.", "libq.so", "-Wl,-rpath,$ORIGIN"],
                       cwd=self.folder, check=True)
        process = subprocess.run(self.folder / "a.out", capture_output=True, text=True)
        self.assertEqual((process.returncode, process.stdout, process.stderr), (0, "", ""))

    def test_loading_again_gives_the_new_library(self) -> None:
        for number in (1, 2):
            self.assertEqual(self.compile("libq.so", PROGRAM.format(number)), (0, ""))
            self.assertEqual(self.answer("libq.so"), number)

    def test_a_failure_changes_no_file(self) -> None:
        self.compile("libq.so")
        (self.folder / "mine.h").write_text("int mine;\n")
        for (status, message), fragment in [(self.compile("libq.so", "bad"), "q.dl:1"),
                                            (self.compile("libq.so", PROGRAM.format(2), PATH=""), "cannot run cc"),
                                            (self.compile("libmine.so"), "mine.h is not from"),
                                            (self.compile("q.dl"), "libNAME.so")]:
            self.assertEqual(status, 1)
            self.assertIn(fragment, message)
        self.assertEqual(sorted(os.listdir(self.folder)), ["libq.so", "mine.h", "q.dl", "q.h"])
        self.assertEqual(((self.folder / "mine.h").read_text(), self.answer("libq.so")), ("int mine;\n", 1))

    def test_a_linker_that_reports_success_without_a_library(self) -> None:
        self.compile("libq.so")
        linker = self.folder / "cc"
        for action in ("true", "echo text >library", f'{shutil.which("cc")} "$@"; truncate -s -1 library'):
            linker.write_text(f"#!/bin/sh\n{action}\n")
            linker.chmod(0o755)
            status, message = self.compile("libq.so", PROGRAM.format(2), PATH=f"{self.folder}:{os.environ['PATH']}")
            self.assertEqual((status, message), (1, "error: cc reported success, but left no complete library\n"))
        self.assertEqual(self.answer("libq.so"), 1)

    def test_a_linker_that_fails_where_the_caller_ignores_its_children(self) -> None:
        (self.folder / "q.dl").write_text(PROGRAM.format(1))
        (self.folder / "cc").write_text("#!/bin/sh\necho no room >&2; exit 1\n")
        (self.folder / "cc").chmod(0o755)
        words = ["env", "--ignore-signal=CHLD", "PATH=" + str(self.folder), os.environ["GYRE"], "compile", "q.dl"]
        process = subprocess.run([*words, "-o", "libq.so"], cwd=self.folder, text=True, capture_output=True)
        self.assertEqual((process.returncode, process.stderr), (1, "error: cc could not link the library\nno room\n"))

    def test_another_runtime_is_refused(self) -> None:
        self.compile("libq.so")
        library = self.folder / "libq.so"
        library.write_bytes(re.sub(rb"(Gyre [\d.]+-)[0-9a-f]{5}", rb"\1other", library.read_bytes()))
        self.assertRaisesRegex(gyre.VersionMismatch, "-other.*compile it again", gyre.load(library).instance)
