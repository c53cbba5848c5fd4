"""Every fault in one job, on graphs that others published. $GYRE_SHARED names their folder."""
import signal

from tests.farm.harness import FarmTest, Started
from tests.queries.published_data import QUERIES, shared
from tests.support.hosts import wait_until


class PublishedDataTest(FarmTest):
    def start_worker(self, farm: Started) -> Started:
        """Returns when it has finished a batch."""
        before = farm.said().count("finished")
        worker = self.start("worker", "job", "-j", "1")
        wait_until(lambda: farm.said().count("finished") > before + 1)
        return worker

    def check(self, query: str, each: str, graph: str) -> None:
        words = [str(QUERIES / f"{query}.dl"), "-i", f"edge={shared('graphs') / graph}"]
        command = ["farm", *words, "--each", each, "-D", "farmed", "--job-dir", "job", "--processes", "0", "-v"]
        first = self.start(*command)
        self.start_worker(first).process.kill()
        self.start_worker(first).process.send_signal(signal.SIGSTOP)
        self.start_worker(first)
        first.process.kill()
        self.finish(first, -signal.SIGKILL)
        second = self.start(*command)
        second.wait_to_say("workers can join")
        self.start_worker(second).process.send_signal(signal.SIGSTOP)
        self.start("worker", "job")
        self.finish(second)
        before, after = ({line for line in farm.said().splitlines() if "finished" in line} for farm in (first, second))
        self.assertRegex(second.said(), r"resuming: [1-9]")
        self.assertEqual(before & after, set())
        self.assert_written_as_by_run(second.printed(), *words)

    def test_farness(self) -> None:
        self.check("workloads/farness", "source", "Wiki-Vote.txt")

    def test_all_pairs(self) -> None:
        self.check("all_pairs_distances", "pairs.vertex", "CA-GrQc.txt")
