"""Kills one process of a job at a random moment, and resumes the job on another number of processes.

Every boundary gets a checkpoint, and two trials of three wait until one is being written.
$GYRE_KILLS is the number of trials.
"""
import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path
from random import Random

from tests.checkpoint.crashing import JOB
from tests.checkpoint.jobs import COMPONENTS, PAGERANK, JobTest, program
from tests.queries.harness import PATIENCE_SECONDS

QUERIES = [
    (*PAGERANK, "-p", "iterations=30", "-p", "tolerance=0"),
    (COMPONENTS, "-M", "NAMED_VERTICES"),
    (COMPONENTS, "--iteration", "incremental"),
    (program("built"), "--iteration", "incremental"),
]
LAYERS = 30
WIDTH = 1000


def workers(process: int) -> list[int]:
    """The processes that compute: the leaves of the tree that a run has started."""
    lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
    return [leaf for child in " ".join(lists).split() for leaf in workers(int(child))] or [process]


class KillsTest(JobTest):
    def is_writing(self) -> bool:
        """Whether the folder has a file that the checkpoint does not need."""
        needed = (self.checkpoint / "manifest").read_text(encoding="utf-8") + "manifest lock"
        return any(name not in needed for name in os.listdir(self.checkpoint))

    def kill_one(self, words: list[str], random: Random, aims_at_writing: bool) -> None:
        """Waits for a random one of the first checkpoints, and then for up to as long as one takes to come."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        run = self.enterContext(
            subprocess.Popen([self.binary, *words, "-D", "out", *JOB], cwd=self.folder, stderr=subprocess.PIPE))
        self.addCleanup(run.kill)
        seen: dict[bytes, float] = {}
        wanted = random.randint(2, 8)
        while len(seen) < wanted:
            if run.poll() is not None:
                self.fail(f"{words} ended by itself: {run.communicate()[1]!r}")
            time.sleep(0.001)
            if (self.checkpoint / "manifest").exists():
                seen.setdefault((self.checkpoint / "manifest").read_bytes(), time.monotonic())
        victim = random.choice(workers(run.pid))
        *_, before, last = seen.values()
        time.sleep(random.uniform(0, last - before))
        while aims_at_writing and not self.is_writing():
            time.sleep(0.0002)
        os.kill(victim, signal.SIGKILL)
        self.assertIn(run.wait(PATIENCE_SECONDS), (1, -signal.SIGKILL))

    def test_kills(self) -> None:
        random = Random(0)
        self.write_edges([(0, vertex) for vertex in range(WIDTH)] + [
            (vertex, (vertex // WIDTH + 1) * WIDTH + random.randrange(WIDTH))
            for vertex in range(LAYERS * WIDTH) for _ in range(3)])
        counts: Counter[str] = Counter()
        for trial in range(int(os.environ.get("GYRE_KILLS", "20"))):
            words = QUERIES[trial % len(QUERIES)]
            before, after = random.choice([1, 2, 2, 3, 4]), random.choice([1, 2, 3])
            self.kill_one([*words, "-j", "1", "--processes", str(before)], random, aims_at_writing=trial % 3 > 0)
            counts["within a checkpoint"] += self.is_writing()
            resumed = self.gyre(*words, "-j", "1", "--processes", str(after), "-D", "out", "--job-dir", "job")
            self.assertIn("note: resuming", resumed.stderr)
            self.assertNotIn("cannot use", resumed.stderr)
            self.assert_uninterrupted_answer(resumed, *words)
            counts["resumed on as many processes" if after == before else "resumed on another number"] += 1
        print(dict(counts))
