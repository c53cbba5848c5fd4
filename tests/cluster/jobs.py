"""What the tests of several processes share."""
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.cli.workspace import WorkspaceTest
from tests.placement.test_partitions import Edges
from tests.queries.harness import PATIENCE_SECONDS, ROOT, ProgramTest, read_rows
from tests.support.hosts import wait_until

COMPONENTS = str(ROOT / "queries/connected_components.dl")
PAGERANK = str(ROOT / "queries/pagerank.dl")

ENDLESS = """
.decl edge(from: number, to: number)
.input edge
.decl token(at: number, steps: number)
token(v, 0) :- edge(v, _).
.iterate { next token(w, n + 1) :- token(v, n), edge(v, w). }
.output token
"""


class JobTest(WorkspaceTest, ProgramTest):
    def write_edges(self, edges: Edges) -> None:
        self.write("edge.facts", "".join(f"{source}\t{target}\n" for source, target in edges))

    def assert_same_outputs(self, got: str, expected: str) -> None:
        """Of two folders. Floats may differ by rounding."""
        names = sorted(path.name for path in (self.folder / expected).iterdir())
        self.assertTrue(names)
        self.assertEqual(sorted(path.name for path in (self.folder / got).iterdir()), names)
        for name in names:
            ours, theirs = self.folder / got / name, self.folder / expected / name
            if ours.read_bytes() != theirs.read_bytes():
                self.assert_rows(read_rows(ours), [[*row[:-1], float(row[-1])] for row in read_rows(theirs)], 1e-12)

    def processes(self) -> dict[int, dict[str, str]]:
        """The environments of the living processes that work in the test's folder."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (folder / "cwd").readlink() == self.folder.resolve():
                    settings = os.fsdecode((folder / "environ").read_bytes()).split("\0")
                    found[int(folder.name)] = dict(setting.partition("=")[::2] for setting in settings)
        return found

    def ranks(self) -> dict[int, int]:
        """From rank to process id."""
        return {int(settings["OMPI_COMM_WORLD_RANK"]): process for process, settings in self.processes().items()
                if "OMPI_COMM_WORLD_RANK" in settings}

    def end_processes(self) -> None:
        for process in self.processes():
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def start_endless(self, *options: str, prefix: list[str] | None = None,
                      silence: int = 600) -> subprocess.Popen[str]:
        """Returns once all processes have joined."""
        self.write("endless.dl", ENDLESS)
        self.write_edges([(vertex, (vertex + 1) % 50) for vertex in range(50)])
        job = self.enterContext(subprocess.Popen(
            [*(prefix or []), self.binary, "run", "endless.dl", "-j", "1", "-D", "out", *options], cwd=self.folder,
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8", process_group=0,
            env=os.environ | {"GYRE_SILENCE_SECONDS": str(silence)}))
        self.addCleanup(self.end_processes)
        wait_until(lambda: (self.folder / "out").exists() or job.poll() is not None)
        return job

    def assert_ends(self, job: subprocess.Popen[str], status: int) -> str:
        """With no process left and no output. Returns its messages."""
        messages = job.communicate(timeout=PATIENCE_SECONDS)[1]
        self.assertEqual(job.returncode, status, messages)
        wait_until(lambda: not self.processes())
        self.assertEqual(list((self.folder / "out").iterdir()), [])
        return messages
