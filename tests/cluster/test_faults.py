"""Whatever goes wrong in one process ends them all, with one message and no output."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

from tests.cluster.jobs import COMPONENTS, ENDLESS, JobTest


class FaultsTest(JobTest):
    def assert_fails(self, message: str, *words: str) -> None:
        messages = self.gyre("run", *words, "--processes", "3", "-D", "out", status=1).stderr
        self.assertEqual(messages.count("error"), 1, messages)
        self.assertIn(message, messages)
        self.assertNotIn("---", messages)
        self.assertEqual(list(self.folder.glob("out/*")), [])

    def test_an_error_of_all_processes_is_shown_once(self) -> None:
        self.write("p.dl", "a(1).")
        self.assert_fails("p.dl:1:1: error", "p.dl")

    def test_the_first_bad_row_is_named_whoever_reads_it(self) -> None:
        for line in (40_000, 70_000):
            self.write("edge.facts", "1000\t2000\n" * (line - 1) + "1\tx\n" + "1000\t2000\n" * 20_000 + "y\t1\n")
            self.assert_fails(f"edge.facts:{line}: error", COMPONENTS)

    def test_spaces_are_ambiguous_across_shares(self) -> None:
        self.write("edges.csv", "first,b\n" + "1000,2000\n" * 90_000 + "a, first\n")
        self.assert_fails("are ambiguous", COMPONENTS, "-M", "NAMED_VERTICES", "-i", "edge=edges.csv", "--no-header")

    def test_the_outputs_are_checked_before_the_input_is_read(self) -> None:
        self.write("edge.facts", "damaged\n")
        self.assert_fails("absent/c.csv: error", COMPONENTS, "--output", "component=absent/c.csv")
        self.assert_fails("absent/p.json: error", COMPONENTS, "--profile", "absent/p.json")

    def test_an_operation_that_fails_in_one_process(self) -> None:
        self.write_chain(1000)
        self.write("p.dl", """.decl edge(a: number, b: number) .input edge
            .decl r(x: number) r(1 / (x - 7)) :- edge(x, _). .output r""")
        self.assert_fails("by zero", "p.dl")

    def test_limits(self) -> None:
        self.write("p.dl", ENDLESS)
        self.write_edges([(0, 1), (1, 0)])
        self.assert_fails("--timeout", "p.dl", "--timeout", "0.5")
        self.write("p.dl", ".decl r(x: number) r(x) :- x = range(0, 1000000000). .output r")
        self.assert_fails("out of memory", "p.dl", "--memory-limit", "100M")

    def test_a_killed_process(self) -> None:
        for rank, cause in ((0, signal.SIGKILL), (2, signal.SIGKILL), (1, signal.SIGTERM)):
            with self.subTest(rank=rank, cause=cause):
                job = self.start_endless("--processes", "3")
                os.kill(self.ranks()[rank], cause)
                self.assertRegex(self.assert_ends(job, 1), r"\Aerror: a process of the job was killed.*\n\Z")
                (self.folder / "out").rmdir()

    def test_a_frozen_process(self) -> None:
        for rank in (0, 1):
            with self.subTest(rank=rank):
                job = self.start_endless("--processes", "2", silence=3)
                os.kill(self.ranks()[rank], signal.SIGSTOP)
                self.assertRegex(self.assert_ends(job, 1), rf"\Aerror: process {rank} on .* no sign of life.*\n\Z")
                (self.folder / "out").rmdir()

    def test_an_interruption(self) -> None:
        job = self.start_endless("--processes", "2")
        os.killpg(job.pid, signal.SIGINT)
        self.assertEqual(self.assert_ends(job, 130), "interrupted\n")

    def test_a_killed_launcher_leaves_no_process(self) -> None:
        job = self.start_endless("--processes", "2")
        job.kill()
        self.assert_ends(job, -signal.SIGKILL)

    def test_nothing_listens_beyond_loopback(self) -> None:
        job = self.start_endless("--processes", "2")
        sockets = {os.readlink(link) for process in self.processes() for link in Path(f"/proc/{process}/fd").iterdir()}
        tables = [Path("/proc/net") / name for name in ("tcp", "tcp6", "udp", "udp6")]
        rows = [line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:]]
        addresses = {row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets}
        self.assertIn("0100007F", addresses)
        self.assertLessEqual(addresses, {"0100007F", "00000000000000000000000001000000"})
        job.terminate()
        self.assert_ends(job, 130)

    def test_a_full_standard_output(self) -> None:
        self.write_chain(10)
        with open("/dev/full", "wb") as full:
            job = subprocess.run([self.binary, COMPONENTS, "-D", "-", "--processes", "2"], cwd=self.folder,
                                 stdout=full, stderr=subprocess.PIPE, encoding="utf-8")
        self.assertEqual(job.returncode, 1)
        self.assertIn("No space left", job.stderr)

    def test_without_mpi_only_several_processes_are_refused(self) -> None:
        self.write_chain(10)
        job = subprocess.run([self.binary, COMPONENTS, "--processes", "2"], cwd=self.folder, env={"PATH": "/nowhere"},
                             capture_output=True, encoding="utf-8")
        self.assertEqual(job.returncode, 1)
        self.assertIn("install Open MPI", job.stderr)
        self.binary = shutil.copy(self.binary, self.folder)
        self.gyre(COMPONENTS, "--processes", "1")
        self.assertIn("built without MPI", self.gyre(COMPONENTS, "--processes", "2", status=1).stderr)

    def test_bad_hosts_files(self) -> None:
        for text, message in (("# none\n", "lists no host"), ("a\n-oProxyCommand=x\n", "hosts:2: error"),
                              ("a slots=4\n", "number of threads"), ("a 0\n", "number of threads"),
                              ("a 1 2\n", "end of the line")):
            self.write("hosts", text)
            self.assertIn(message, self.gyre("explain", COMPONENTS, "--hosts", "hosts", status=1).stderr)
