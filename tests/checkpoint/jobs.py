"""A workspace whose runs keep their checkpoints in job/."""
import shutil
import signal
import subprocess
from pathlib import Path

from tests.checkpoint.crashing import JOB, crashing
from tests.cli.workspace import WorkspaceTest
from tests.queries.harness import PATIENCE_SECONDS, ProgramTest, read_rows

PROGRAMS = Path(__file__).with_name("programs")
EDGES = [(vertex, vertex + step) for vertex in range(12) for step in (1, 2 + vertex % 3)] + [(9, 4)]


class JobTest(WorkspaceTest, ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_edges(EDGES)
        self.checkpoint = self.folder / "job/gyre-checkpoint"

    def write_edges(self, edges: list[tuple[int, int]]) -> None:
        self.write("edge.facts", "".join(f"{source}\t{target}\n" for source, target in edges))

    def attempt(self, *words: str, in_sync: int = 0, after_checkpoint: int = 0) -> subprocess.CompletedProcess[str]:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        return subprocess.run([self.binary, *words, "-D", "out", *JOB], cwd=self.folder, capture_output=True,
                              env=crashing(self.binary, in_sync=in_sync, after_checkpoint=after_checkpoint),
                              encoding="utf-8", timeout=PATIENCE_SECONDS)

    def crash(self, *words: str, after_checkpoint: int) -> None:
        process = self.attempt(*words, after_checkpoint=after_checkpoint)
        self.assertEqual(process.returncode, -signal.SIGKILL, process.stderr)

    def assert_uninterrupted_answer(self, resumed: subprocess.CompletedProcess[str], *words: str) -> None:
        self.assertEqual(resumed.returncode, 0, resumed.stderr)
        self.assertFalse(self.checkpoint.exists())
        shutil.rmtree(self.folder / "expected", ignore_errors=True)
        self.assertEqual(resumed.stdout, self.gyre(*words, "-D", "expected").stdout)
        for path in self.folder.glob("expected/*.csv"):
            expected = [[float(field) if field.startswith("0.") else field for field in row] for row in read_rows(path)]
            self.assertTrue(expected)
            self.assert_rows(read_rows(self.folder / "out" / path.name), expected, tolerance=1e-9)
