"""Standard input, standard output and pipes, which mean to several processes what they do to one."""
import os
import subprocess

import pexpect

from tests.cluster.jobs import ENDLESS, JobTest
from tests.queries.harness import PATIENCE_SECONDS

COUNT = ".decl edge(a: number, b: number) .input edge .printsize edge"
COPY = ".decl edge(a: number, b: number) .input edge .output edge"
REACH = """.decl edge(a: number, b: number) .input edge
    .decl reached(v: number) reached(0). reached(w) :- reached(v), edge(v, w)."""


class StreamTest(JobTest):
    def several(self) -> str:
        """The option that asks for several processes."""
        return "--processes 2"

    def prefix(self) -> list[str]:
        return []

    def shell(self, script: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        """In the script, `gyre` runs on several processes."""
        words = ["bash", "-o", "pipefail", "-c", f'gyre() {{ "$0" run "$@" {self.several()}; }}; {script}', self.binary]
        job = subprocess.run([*self.prefix(), *words], cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True,
                             encoding="utf-8", timeout=PATIENCE_SECONDS)
        self.assertEqual(job.returncode, status, job.stderr)
        return job

    def check_standard_input(self) -> None:
        self.write("p.dl", COUNT)
        self.write_chain(1000)
        for name in ("/dev/fd/0", "/proc/self/fd/0"):
            self.assertEqual(self.shell(f"cat edge.facts | gyre p.dl -i edge={name}").stdout, "edge\t1000\n")
        for use in ("- <.", "- <&-", "/dev/stdin <&-", "- 0>written", "/dev/fd/9"):
            self.assertRegex(self.shell(f"gyre p.dl -i edge={use}", status=1).stderr, r"\A\S+ error: cannot .*\n\Z")
        self.assertEqual(self.shell("gyre p.dl <&-").stdout, "edge\t1000\n")

    def check_that_the_checkpoint_outlasts_the_output(self) -> None:
        self.write_chain(5)
        for directive, printed in ((".output", "5\n"), (".printsize", "reached\t6\n")):
            self.write("p.dl", f"{REACH} {directive} reached")
            run = "gyre p.dl -D - --job-dir job --checkpoint-interval 0"
            self.assertIn("No space left", self.shell(f"{run} >/dev/full", status=1).stderr)
            resumed = self.shell(run)
            self.assertIn("note: resuming", resumed.stderr)
            self.assertIn(printed, resumed.stdout)
            self.assertEqual(list((self.folder / "job").iterdir()), [])

    def check_the_progress_line(self) -> None:
        self.write("p.dl", ENDLESS)
        self.write_edges([(0, 1), (1, 0)])
        words = [*self.prefix(), self.binary, "p.dl", *self.several().split()]
        with pexpect.spawn(words[0], words[1:], cwd=self.folder, env=os.environ | {"TERM": "xterm"},
                           timeout=PATIENCE_SECONDS) as terminal:
            terminal.expect(r"\r\d+ s, \d+ MB, superstep \d+, 2 changed: token")
            terminal.sendintr()
            terminal.expect_exact("\r\x1b[Kinterrupted")
            terminal.expect(pexpect.EOF)
        self.assertEqual(terminal.exitstatus, 130)
        self.assertRegex(self.shell("gyre p.dl --timeout 1.5", status=1).stderr, r"\Aerror: the --timeout")
