"""Workers and coordinators that come and go, on this machine."""
import contextlib
import os
import signal
import socket
import ssl
import stat
from pathlib import Path

import pexpect
import psutil

from gyre.farm._session import Session
from tests.farm.harness import VERTICES, HeldFarmTest, Started
from tests.queries.harness import PATIENCE_SECONDS
from tests.support.hosts import wait_until


class FaultsTest(HeldFarmTest):
    def finished_units(self) -> set[int]:
        return {unit for receipt in (self.folder / "job/gyre-farm/done").iterdir()
                for unit in range(*map(int, receipt.name.split("-")))}

    def test_workers_killed_frozen_and_late(self) -> None:
        self.hold(20)
        farm = self.start_farm("--processes", "2", "-j", "1", "--job-dir", "job")
        killed, frozen = self.wait_for_held(2)
        os.kill(killed, signal.SIGKILL)
        os.kill(frozen, signal.SIGSTOP)
        late = self.start("worker", "job", "-j", "1")
        late.wait_to_say("joined")
        self.release()
        self.finish(late)
        self.finish(farm)
        calls = self.calls()
        self.assertEqual({thread for _, process, thread in calls if process == late.process.pid},
                         {calls[-1][2]}, "a cap of one thread")
        self.assert_succeeds(farm)
        self.assertNotIn("job", self.names())

    def test_crashed_worker_shows_its_cause(self) -> None:
        self.environment["PYTHONFAULTHANDLER"] = "1"  # So that it has last words.
        self.hold(20)
        farm = self.start_farm("--processes", "2", "-j", "1")
        os.kill(self.wait_for_held(2)[0], signal.SIGSEGV)
        farm.wait_to_say("warning: a worker on this machine ended by signal 11 (Segmentation fault)\nFatal Python")
        self.release()
        self.assert_succeeds(farm)
        self.assertEqual(farm.said().count("warning: a worker"), 1)

    def test_thawed_worker_counts_for_nothing(self) -> None:
        self.environment["GYRE_FARM_PATIENCE"] = "5"
        self.hold(20)
        farm = self.start_farm("--processes", "0", "--job-dir", "job")
        frozen = self.start("worker", "job")
        self.wait_for_held(1)
        frozen.process.send_signal(signal.SIGSTOP)
        farm.wait_to_say("does not answer")
        self.release()
        frozen.process.send_signal(signal.SIGCONT)
        frozen.process.wait(PATIENCE_SECONDS)
        self.start("worker", "job")
        self.assert_succeeds(farm)

    def test_coordinator_killed_and_resumed(self) -> None:
        self.hold(30)
        farm = self.start_farm("--job-dir", "job", "-j", "1")
        self.wait_for_held(1)
        self.assertIn("another farm is using",
                      self.gyre("farm", self.HELD, "--each", "source", "--job-dir", "job", status=1).stderr)
        farm.process.kill()
        wait_until(lambda: not self.processes())
        self.assertEqual(list(self.folder.rglob("*.pem")), [])
        self.release()

        edges = self.read("edge.facts")
        self.write("edge.facts", edges + "1\t7\n")
        other = self.start_farm("--job-dir", "job")
        self.finish(other, 1)
        self.assertIn("differs from this one in the input edge", other.said())
        self.write("edge.facts", edges)

        finished = self.finished_units()
        damaged = max((self.folder / "job/gyre-farm/rows").iterdir(), key=lambda path: path.stat().st_size)
        damaged.write_bytes(damaged.read_bytes()[:-1] + b"?")
        self.write("calls", "")
        resumed = self.start_farm("--job-dir", "job", "-j", "1")
        self.finish(resumed)
        repeated = finished & {call[0] for call in self.calls()}
        self.assertGreater(len(finished), 20)
        self.assertIn(len(repeated), (1, 2, 3), "only the damaged batch")
        self.assert_succeeds(resumed)

    def test_batches_that_had_an_earlier_hash_of_records_run_again(self) -> None:
        self.write("p.dl", Path(self.HELD).read_text(encoding="utf-8") + """.type Pair = [a: number, b: number]
                   .decl pair(p: Pair) pair([1, 2]). total(hash(p)) :- pair(p).""")
        words = ["farm", "p.dl", "--each", "source", "--job-dir", "job", "-j", "1", "-D", "farmed"]
        self.hold(30)
        farm = self.start(*words)
        self.wait_for_held(1)
        farm.process.kill()
        wait_until(lambda: not self.processes())
        self.release()
        self.assertTrue(self.finished_units())
        identity = self.read("job/gyre-farm/job").splitlines(keepends=True)
        self.write("job/gyre-farm/job", "".join(line for line in identity if "hash of records" not in line))
        self.write("calls", "")
        self.finish(self.start(*words))
        self.assertEqual(len({call[0] for call in self.calls()}), VERTICES)

    def test_every_fact_belongs_to_the_job(self) -> None:
        def start_with_facts(last: int) -> Started:
            facts = " ".join(f"edge({vertex}, {vertex + 1})." for vertex in [*range(1000, 1030), last])
            self.write("p.dl", Path(self.HELD).read_text(encoding="utf-8") + facts)
            return self.start("farm", "p.dl", "--each", "source", "--job-dir", "job", "-j", "1")

        self.hold(30)
        farm = start_with_facts(1000)
        self.wait_for_held(1)
        farm.process.kill()
        wait_until(lambda: not self.processes())
        other = start_with_facts(1001)
        self.finish(other, 1)
        self.assertIn("differs from this one in the facts of edge", other.said())

    def test_stopping_leaves_nothing(self) -> None:
        self.hold(10)
        for number, to_all, status in (signal.SIGINT, True, 130), (signal.SIGKILL, False, -signal.SIGKILL):
            self.write("calls", "")
            farm = self.start_farm()
            os.kill(self.wait_for_held(1)[0], signal.SIGSTOP)
            (os.killpg if to_all else os.kill)(farm.process.pid, number)
            self.finish(farm, status)
            self.assert_nothing_left()
            self.assertEqual(farm.said(), "interrupted\n" if to_all else "")
            self.assertEqual(os.listdir(self.folder / "farmed"), [])

    def test_worker_leaves_a_frozen_coordinator(self) -> None:
        self.environment["GYRE_FARM_PATIENCE"] = "5"
        self.hold(0)
        farm = self.start_farm("--processes", "0", "--job-dir", "job")
        worker = self.start("worker", "job")
        self.wait_for_held(1)
        os.killpg(farm.process.pid, signal.SIGSTOP)
        self.finish(worker, 1)
        self.assertIn("no longer answers", worker.said())
        os.killpg(farm.process.pid, signal.SIGCONT)
        farm.process.terminate()
        self.finish(farm, 130)
        self.assert_nothing_left()

    def test_job_goes_on_after_a_pause(self) -> None:
        self.environment["GYRE_FARM_PATIENCE"] = "5"
        self.hold(0)
        farm = self.start_farm()
        worker = psutil.Process(self.wait_for_held(1)[0])
        os.killpg(farm.process.pid, signal.SIGSTOP)
        wait_until(lambda: worker.status() == psutil.STATUS_ZOMBIE)
        self.release()
        os.killpg(farm.process.pid, signal.SIGCONT)
        self.assert_succeeds(farm)

    def test_strangers_are_refused(self) -> None:
        self.hold(0)
        farm = self.start_farm("--job-dir", "job")
        self.wait_for_held(1)
        session = Session.find(self.folder / "job")
        assert session
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in (session.job, session.key)], [0o700, 0o600])
        ports = [connection.laddr for process in self.processes() for connection in process.connections()
                 if connection.status == psutil.CONN_LISTEN]
        self.assertEqual([host for host, *_ in ports], ["127.0.0.1"] * 2, "the coordinator's and the worker's")
        stranger = Session(self.folder)
        stranger.create_key()
        for port in ports:
            self.assertEqual([is_greeted(port, key) for key in (None, stranger.key, session.key)], [False, False, True])

        edges = self.read("edge.facts")
        self.write("edge.facts", edges + "1\t7\n")
        worker = self.start("worker", "job")
        self.finish(worker, 1)
        self.assertIn("refused: it sees different input", worker.said())
        self.write("edge.facts", edges)
        self.release()
        self.assert_succeeds(farm)

    def test_progress_bar(self) -> None:
        self.hold(30)
        with pexpect.spawn(self.binary, ["farm", self.HELD, "--each", "source"], cwd=self.folder,
                           timeout=PATIENCE_SECONDS / 3) as terminal:
            terminal.expect(rf"[1-9]\d*/{VERTICES} units, 1 worker, \d\d:\d\d left")
            terminal.sendintr()
            terminal.expect(pexpect.EOF)
        self.assertEqual(terminal.exitstatus, 130)
        self.assert_nothing_left()


def is_greeted(address: tuple[str, int], key: Path | None) -> bool:
    """Dask speaks first, to a client that it accepts."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if key:
        context.load_cert_chain(key)
    with contextlib.suppress(ssl.SSLError, ConnectionError):
        with context.wrap_socket(socket.create_connection(address, PATIENCE_SECONDS)) as client:
            return bool(client.recv(1))
    return False
