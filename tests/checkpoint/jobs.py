"""A workspace whose runs keep their checkpoints in job/."""
import itertools
import re
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.checkpoint.crashing import JOB, crashing
from tests.cli.workspace import WorkspaceTest
from tests.queries.harness import PATIENCE_SECONDS, ROOT, ProgramTest, read_rows

PROGRAMS = Path(__file__).with_name("programs")
EDGES = [(vertex, vertex + step) for vertex in range(12) for step in (1, 2 + vertex % 3)] + [(9, 4)]
COMPONENTS = str(ROOT / "queries/connected_components.dl")
PAGERANK = (str(ROOT / "queries/pagerank.dl"), "-p", "iterations=5")
ANY_PLAN = ["--partitions 3", "-j 1", "--partitions 2 --no-property-pass", "--iteration bulk"]
UNUSED = "cannot use the saved rows"


def program(name: str) -> str:
    return str(PROGRAMS / f"{name}.dl")


def was_killed(process: subprocess.CompletedProcess[str]) -> bool:
    return process.returncode == -signal.SIGKILL or "a process of the job was killed" in process.stderr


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
        self.assertTrue(was_killed(process), process.stderr)

    def assert_uninterrupted_answer(self, resumed: subprocess.CompletedProcess[str], *words: str) -> None:
        self.assertEqual(resumed.returncode, 0, resumed.stderr)
        self.assertFalse(self.checkpoint.exists())
        shutil.rmtree(self.folder / "expected", ignore_errors=True)
        self.assertEqual(resumed.stdout, self.gyre(*words, "-D", "expected").stdout)
        for path in self.folder.glob("expected/*.csv"):
            expected = [[float(field) if field.startswith("0.") else field for field in row] for row in read_rows(path)]
            self.assertTrue(expected)
            self.assert_rows(read_rows(self.folder / "out" / path.name), expected, tolerance=1e-9)

    def relay(self, *words: str, plans: Sequence[str] = ANY_PLAN) -> str:
        """Each run dies after one checkpoint, and the next has another plan. Returns all their messages."""
        messages = ""
        for plan in itertools.islice(itertools.cycle(plans), 100):
            process = self.attempt(*words, *plan.split(), after_checkpoint=1)
            messages += process.stderr
            if not was_killed(process):
                break
        self.assert_uninterrupted_answer(process, *words)
        self.assertNotIn(UNUSED, messages)
        return messages

    def assert_resumed_each(self, messages: str, relation: str, least: int) -> None:
        steps = [int(step) for step in re.findall(f"after superstep (\\d+) of .*{relation}", messages)]
        self.assertEqual(steps, list(range(1, max(len(steps), least) + 1)), messages)
