"""On one machine, the processes use the launcher's own descriptors."""
import os
import pty
import subprocess

from tests.cluster.streams import COPY, COUNT, StreamTest
from tests.queries.harness import PATIENCE_SECONDS


class LocalStreamsTest(StreamTest):
    def test_standard_input(self) -> None:
        self.check_standard_input()

    def test_a_launcher_that_copies_its_input_to_every_process(self) -> None:
        """As srun does, tee waits for the slowest reader."""
        self.write("p.dl", COUNT)
        self.write_chain(100_000)
        mpirun = "mpirun --allow-run-as-root --oversubscribe -n 2 sh -c"
        job = self.shell(f"""mkfifo 0 1; tee 0 >1 <edge.facts &
            {mpirun} 'exec "$0" p.dl -i edge=- <$OMPI_COMM_WORLD_RANK' "$0" """)
        self.assertEqual(job.stdout, "edge\t100000\n")
        job = self.shell(f"""cat edge.facts >0 & {mpirun} 'exec "$0" p.dl -i edge=- <0' "$0" """)
        self.assertEqual(job.stdout, "edge\t100000\n")

    def test_input_that_is_not_read_is_left(self) -> None:
        self.write("p.dl", COUNT)
        self.write_chain(3)
        self.assertEqual(self.shell("echo left | { gyre p.dl; cat; }").stdout, "edge\t3\nleft\n")

    def test_descriptors_that_the_program_names(self) -> None:
        self.write("p.dl", '.decl r(a: number) .input r(filename="/dev/fd/3") .output r(filename="/dev/fd/4")')
        self.shell("gyre p.dl 3< <(seq 3) 4>copy")
        self.assertEqual(self.read("copy"), "1\n2\n3\n")

    def test_input_from_a_terminal(self) -> None:
        self.write("p.dl", COUNT)
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, b"1 2\n2 3\n\x04")
        job = subprocess.run(["setsid", "--ctty", "--wait", self.binary, "p.dl", "-i", "edge=-", "--processes", "2"],
                             cwd=self.folder, stdin=terminal, capture_output=True, timeout=PATIENCE_SECONDS)
        self.assertEqual(job.stdout, b"edge\t2\n", job.stderr)

    def test_rows_on_standard_error_arrive_whole(self) -> None:
        self.write("p.dl", ".decl d(x: number) d(x) :- x = range(0, 400000). .output d")
        job = self.shell("gyre p.dl --output d=/dev/stderr 2>&1 | (sleep 2; cat)")
        self.assertTrue(job.stdout == "".join(f"{row}\n" for row in range(400_000)))

    def test_the_progress_line(self) -> None:
        self.check_the_progress_line()

    def test_the_checkpoint_outlasts_the_output(self) -> None:
        self.check_that_the_checkpoint_outlasts_the_output()

    def test_a_closed_standard_output(self) -> None:
        self.write("p.dl", ".decl r(a: number) r(1). .output r")
        self.assertIn("<stdout>: error: cannot write", self.shell("gyre p.dl -D - >&-", status=1).stderr)

    def test_a_reader_that_stalls_holds_the_job_until_its_timeout(self) -> None:
        self.write("p.dl", COPY)
        self.write_chain(100_000)
        job = self.enterContext(subprocess.Popen(
            [self.binary, "p.dl", "-D", "-", "--processes", "2", "--timeout", "2"], cwd=self.folder,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8"))
        self.assertEqual(job.wait(PATIENCE_SECONDS), 1)
        self.assertIn("--timeout", job.communicate()[1])

    def test_a_reader_that_leaves(self) -> None:
        self.write("p.dl", COPY)
        self.write_chain(300_000)
        for more in ("", "--output edge=copy.tsv"):
            job = self.shell(f"gyre p.dl --output edge=- {more} | head -1")
            self.assertEqual((job.stdout.count("\n"), job.stderr), (1, ""))
        self.assertTrue(self.read("copy.tsv").endswith(self.read("edge.facts")))

    def test_a_program_from_a_pipe_is_refused(self) -> None:
        self.write("p.dl", COUNT)
        self.write_chain(3)
        for script in ("gyre <(cat p.dl)", "cat p.dl | gyre /dev/stdin", "mkfifo named; gyre named"):
            self.assertRegex(self.shell(script, status=1).stderr, r"\Aerror: .* from a pipe .*\n\Z")
        self.assertEqual(self.shell("gyre /dev/stdin <p.dl").stdout, "edge\t3\n")

    def test_a_timeout_while_reading(self) -> None:
        self.write("p.dl", COUNT)
        self.assertIn("reading", self.shell("mkfifo edge.facts; gyre p.dl --timeout 0.5", status=1).stderr)

    def test_an_unusable_temporary_folder_is_named(self) -> None:
        self.write("p.dl", COUNT)
        self.assertIn("TMPDIR", self.shell('TMPDIR="$PWD/p.dl" gyre p.dl', status=1).stderr)
