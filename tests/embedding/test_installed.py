"""Uses an installed Gyre: the one in $GYRE_PREFIX, or else the build of $GYRE, installed and then moved."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


class InstalledTest(unittest.TestCase):
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        if "GYRE_PREFIX" in os.environ:
            cls.prefix = Path(os.environ["GYRE_PREFIX"])
            return
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["cmake", "--install", Path(os.environ["GYRE"]).parent, "--prefix", folder / "first"],
                       check=True, stdout=subprocess.DEVNULL)
        cls.prefix = (folder / "first").rename(folder / "moved here")

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.data = self.prefix / "share/gyre"

    def output(self, *words: str | Path) -> str:
        environment = {"PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
                       "PYTHONPATH": f"{self.prefix}/lib/python3/dist-packages"}
        process = subprocess.run(words, cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        return process.stdout

    def test_headline_queries(self) -> None:
        (self.folder / "edge.facts").write_text("1\t2\n2\t1\n7\t8\n8\t7\n")
        for query in ("connected_components", "pagerank"):
            self.output("gyre", "run", self.data / f"queries/{query}.dl")
        self.assertEqual((self.folder / "component.csv").read_text(), "1\t1\n2\t1\n7\t7\n8\t7\n")
        ranks = [round(float(word), 9) for word in (self.folder / "rank.csv").read_text().split()]
        self.assertEqual(ranks, [1, 0.25, 2, 0.25, 7, 0.25, 8, 0.25])

    def test_farm(self) -> None:
        (self.folder / "edge.facts").write_text("1\t2\n2\t3\n")
        self.assertEqual(self.output("gyre", "farm", self.data / "queries/workloads/farness.dl", "--each", "source",
                                     "--output", "farness=-"), "1\t3\t3\n2\t3\t2\n3\t3\t3\n")

    def test_several_processes(self) -> None:
        if not shutil.which("mpirun"):
            self.skipTest("Open MPI is not installed")
        (self.folder / "edge.facts").write_text("1\t2\n7\t8\n")
        self.output("gyre", "run", self.data / "queries/connected_components.dl", "--processes", "2")
        self.assertEqual((self.folder / "component.csv").read_text(), "1\t1\n2\t1\n7\t7\n8\t7\n")

    def test_c_example(self) -> None:
        self.output("gyre", "compile", self.data / "queries/connected_components.dl", "-o", "libcomponents.so")
        self.output("cc", self.data / "examples/c/components.c", "-Wall", "-Werror", "-I.", "-L.", "-lcomponents",
                    f"-Wl,-rpath,{self.folder}")
        self.assertEqual(self.output("./a.out"), "1:1 2:1 3:1 7:7 8:7 \n1:1 2:1 3:1 7:1 8:1 \n")
        runtime = re.findall(r"libgyre_runtime\S* => (.*) \(", self.output("ldd", "a.out"))[0]
        self.assertTrue(Path(runtime).resolve().is_relative_to(self.prefix.resolve()), runtime)

    def test_cpp_example(self) -> None:
        self.output("cmake", "-G", "Ninja", "-S", self.data / "examples/cpp", "-B", ".")
        self.output("cmake", "--build", ".")
        self.assertEqual(self.output("./ranks"), "blog 0.2778\ndocs 0.2778\nhome 0.4444\n")

    def test_python_example(self) -> None:
        self.assertEqual(self.output(sys.executable, "-B", self.data / "examples/python/ancestors.py"),
                         "[('Cronus', 'Uranus', 1), ('Zeus', 'Cronus', 1), ('Zeus', 'Uranus', 2)]\n3\n")

    def test_python_finds_the_compiler(self) -> None:
        script = "import gyre; print(gyre.run('.decl a(x: number) .output a', {'a': [(7,)]})['a'].rows())"
        self.assertEqual(self.output(sys.executable, "-B", "-c", script), "[(7,)]\n")

    def completions(self, *words: str) -> list[str]:
        script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '_gyre gyre "${@: -1}" "${@: -2:1}"; printf "%s\\n" "${COMPREPLY[@]}"')
        return self.output("bash", "-c", script, "-", self.prefix / "share/bash-completion/completions/gyre", "gyre",
                           *words).split()

    def test_completion(self) -> None:
        for name in ("query.dl", "query.txt"):
            (self.folder / name).touch()
        self.assertEqual(self.completions("com"), ["compile"])
        self.assertEqual(self.completions("compile", "--na"), ["--native"])
        self.assertEqual(self.completions("query.dl", "--hea"), ["--header"])
        self.assertEqual(self.completions("run", "--iteration", ""), ["bulk", "incremental", "microstep"])
        self.assertEqual(self.completions("run", "-w", "q"), ["query.dl"])

    def test_manual_has_every_command_and_option(self) -> None:
        # Systems that keep no manuals drop this file from a package.
        page = self.prefix / "share/man/man1/gyre.1"
        if self.prefix == Path("/usr") and not page.exists():
            self.skipTest("dpkg leaves out manuals here")
        words = set(re.findall(r"[-\w]+", re.sub(r"\\f.", " ", page.read_text()).replace("\\-", "-")))
        for command in self.completions(""):
            self.assertEqual({command, *self.completions(command, "-")} - words, set())
