"""Without -j, each way of running keeps to a CPU quota. The control groups are made up, in a mount namespace."""
import os
import subprocess
import sys

from tests.cli.workspace import WorkspaceTest
from tests.queries.harness import PATIENCE_SECONDS, ROOT

ONE_CORE = """mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu && echo 50000 100000 >cpu.max &&
    echo 50000 >cpu/cpu.cfs_quota_us && echo 100000 >cpu/cpu.cfs_period_us && cd - >/dev/null && exec "$@" """

# Each call waits, so that any other thread gets some of the work.
FUNCTOR = """#include <stdint.h>
#include <unistd.h>
int64_t thread_of(int64_t row) { if (row % 1000 == 0) usleep(1000); return gettid(); }
int64_t process_of(int64_t row) { return getpid(); }
"""
PROGRAM = """.functor thread_of(row: number): number
.functor process_of(row: number): number
.decl row(n: number) row(n) :- n = range(0, 200000).
.decl unit(n: number) unit(1).
.decl used(process: number, thread: number) used(@process_of(n), @thread_of(n * u)) :- unit(u), row(n).
.decl most(threads: number) most(m) :- m = max n : { used(p, _), n = count : used(p, _) }.
.output most
"""
LIBRARY = """import gyre
program = gyre.load("./libp.so")
with program.instance() as instance:
    instance.run()
    print(instance.rows("most")[0][0])
"""


class QuotaTest(WorkspaceTest):
    def setUp(self) -> None:
        super().setUp()
        if len(os.sched_getaffinity(0)) < 2 or subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
            self.skipTest("this needs two cores, and the right to make a mount namespace")
        self.write("p.dl", PROGRAM)
        self.write("f.c", FUNCTOR)
        subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", "libfunctors.so", "f.c"], cwd=self.folder,
                       check=True)

    def under_quota(self, *words: str, piped: str = "") -> str:
        return subprocess.check_output(["unshare", "--mount", "sh", "-c", ONE_CORE, "sh", *words], cwd=self.folder,
                                       input=piped, encoding="utf-8", timeout=PATIENCE_SECONDS,
                                       env=os.environ | {"PYTHONPATH": str(ROOT / "python")})

    def test_a_run(self) -> None:
        words = [self.binary, "p.dl", "--functor-bits", "64", "--output", "most=-"]
        self.assertEqual(self.under_quota(*words), "1\n")
        self.assertEqual(self.under_quota(*words, "-j", "2"), "2\n")

    def test_the_repl(self) -> None:
        self.assertIn("threads = 1\n", self.under_quota(self.binary, "repl", piped=":set\n"))

    def test_a_library(self) -> None:
        self.gyre("compile", "p.dl", "--functor-bits", "64", "-o", "libp.so")
        self.assertEqual(self.under_quota(sys.executable, "-B", "-c", LIBRARY), "1\n")

    def test_a_worker(self) -> None:
        self.write("python", '#!/bin/sh\necho "$@"\n')
        (self.folder / "python").chmod(0o755)
        arguments = self.under_quota("env", "GYRE_PYTHON=./python", self.binary, "worker", "job")
        self.assertIn("--threads=1", arguments.split())
