"""The faults and limits of docs/limits.md, met by a whole run. test_stopping.py has those of time and memory."""
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

from tests.cli.test_stopping import NEGATIVE_CYCLE
from tests.cli.workspace import CLOSURE, WorkspaceTest
from tests.queries.harness import PATIENCE_SECONDS

CYCLE = ".decl e(a: number, b: number)\ne(0, 1). e(1, 2). e(2, 0).\n.decl r(a: number)\n.output r\n"


def listed(form: str, count: int, separator: str = ", ") -> str:
    return separator.join(form.format(number, number + 1) for number in range(count))


class OutputFaultsTest(WorkspaceTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.dl", CLOSURE.replace("path(y, z).", "edge(y, z)."))
        self.write("path.csv", "previous\n")
        self.write_chain(400)

    def start(self, *words: str, largest_file: int = resource.RLIM_INFINITY) -> subprocess.Popen[bytes]:
        process = self.enterContext(subprocess.Popen(
            [self.binary, "p.dl", *words], cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))))
        self.addCleanup(process.kill)
        return process

    def assert_left_nothing(self) -> None:
        self.assertEqual(self.read("path.csv"), "previous\n")
        self.assertEqual({name for name in self.names() if not name.startswith(".gyre-")},
                         {"p.dl", "edge.facts", "path.csv"})

    def test_a_full_disk(self) -> None:
        for name in ("path.csv", "new.tsv.gz", "new.jsonl", "new.db"):
            with self.subTest(name):
                process = self.start("--output", f"path={name}", largest_file=20_000)
                self.assertIn(f"{name}: error: ".encode(), process.communicate(timeout=PATIENCE_SECONDS)[1])
                self.assertEqual(process.returncode, 1)
                self.assert_left_nothing()
        self.assertIn("No space left", self.gyre("p.dl", "--output", "path=/dev/full", status=1).stderr)

    def test_an_unusable_folder_is_found_before_a_run_that_never_ends(self) -> None:
        self.write("p.dl", NEGATIVE_CYCLE)
        self.write("edge.facts", "0\t0\n")
        # Not even root can write in /proc.
        for words in ("-D /proc", "-D path.csv/inner", "--output distance=none/a.csv", "--profile none/a.json"):
            with self.subTest(words):
                self.assertRegex(self.gyre("p.dl", *words.split(), status=1).stderr, "cannot (write|create)")
                self.assert_left_nothing()

    def test_a_closed_pipe_ends_the_output_quietly(self) -> None:
        process = self.start("-D", "-")
        assert process.stdout is not None and process.stderr is not None
        process.stdout.readline()
        process.stdout.close()
        self.assertEqual((process.stderr.read(), process.wait(PATIENCE_SECONDS)), (b"", 0))

    def test_a_closed_pipe_does_not_cost_the_other_outputs(self) -> None:
        self.write("p.dl", self.read("p.dl") + ".printsize edge\n.output edge")
        # Unless the strategy is forced, the rows go down the pipe while they are computed.
        for words, status in (("", 1), ("--iteration incremental", 0)):
            process = self.start("--output", "path=-", *words.split())
            assert process.stdout is not None
            process.stdout.close()
            self.assertEqual(process.wait(PATIENCE_SECONDS), status)
        self.assertEqual(self.read("edge.csv"), self.read("edge.facts"))

    def wait_until_writing(self, process: subprocess.Popen[bytes]) -> None:
        while process.poll() is None:
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                try:
                    if Path(os.readlink(descriptor)).name[0] in "#." and descriptor.stat().st_size > 0:
                        return
                except FileNotFoundError:
                    continue
            time.sleep(0.005)
        self.fail("the run ended before it was seen writing")

    def test_a_signal_in_the_middle_of_a_file(self) -> None:
        self.write_chain(30_000)
        for number, status in ((signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)):
            with self.subTest(number):
                process = self.start("-j", "1", largest_file=1 << 30)
                self.wait_until_writing(process)
                process.send_signal(number)
                self.assertEqual(process.wait(PATIENCE_SECONDS), status)
                self.assert_left_nothing()


class SizesTest(WorkspaceTest):
    def test_a_line_that_never_ends(self) -> None:
        self.write("p.dl", CLOSURE)
        os.symlink("/dev/zero", self.folder / "edge.facts")
        self.assertIn("edge.facts:1: error: the line does not end within 256 MiB", self.gyre("p.dl", status=1).stderr)

    def test_a_size_beyond_32_bits(self) -> None:
        self.write("p.dl", ".decl same(a: number, b: number) eqrel\nsame(x, x + 1) :- x = range(0, 69999).\n"
                           ".printsize same")
        self.assertEqual(self.gyre("p.dl").stdout, f"same\t{70_000 ** 2}\n")

    def test_long_rules(self) -> None:
        for body in (listed("e(x{0}, x{1})", 300), listed("e(x0, y{0}), y{0} > -{1}", 100),
                     listed("x{0} = x{1} * 1", 600) + ", e(x600, _)"):
            with self.subTest(body[:30]):
                self.write("p.dl", f"{CYCLE}r(x0) :- {body}.")
                self.gyre("p.dl")
                self.assertEqual(self.read("r.csv"), "0\n1\n2\n")


class MillionFactsTest(WorkspaceTest):
    def test_they_load_in_modest_memory(self) -> None:
        self.write("p.dl", ".decl f(a: number, b: symbol)\n" + listed('f({0}, "s{1}").', 1_000_000, "\n")
                   + "\n.printsize f")
        self.assertEqual(self.gyre("p.dl", "--memory-limit", "400M").stdout, "f\t1000000\n")
