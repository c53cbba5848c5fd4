"""Hands batches to Dask's workers, and tells `gyre farm` of each finished one by a line on standard output."""
import argparse
import asyncio
import contextlib
import functools
import shlex
import shutil
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import distributed
from tqdm import tqdm

from gyre._errors import Error
from gyre.farm import _dask
from gyre.farm._addresses import addresses_to_listen_on
from gyre.farm._batches import Batches, Hand
from gyre.farm._launch import Launched, Settings
from gyre.farm._session import PATIENCE, Session
from gyre.farm._worker import run_batch

TICK = 0.1


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


class Coordinator(distributed.SchedulerPlugin):
    """Dask calls a plugin where it would swallow an exception, so those calls only queue their work."""

    def __init__(self, session: Session, units: int, scheduler: _dask.Scheduler, client: distributed.Client) -> None:
        self._session, self._scheduler, self._client = session, scheduler, client
        self._done = session.job / "done"
        self._batches = Batches.apart_from(
            units, [range(*map(int, receipt.name.split("-"))) for receipt in self._done.iterdir()])
        self._events: asyncio.Queue[Callable[[], None]] = asyncio.Queue()
        self._hands: dict[str, Hand] = {}  # By their addresses, like the next two.
        self._names: dict[str, str] = {}
        self._tasks: dict[str, distributed.Future] = {}
        self._said: set[str] = set()
        scheduler.add_plugin(self)

    def add_worker(self, scheduler: distributed.Scheduler, worker: str) -> None:
        state = scheduler.workers[worker]
        self._events.put_nowait(functools.partial(self._add, worker, str(state.name), int(state.resources["threads"])))

    def remove_worker(self, scheduler: distributed.Scheduler, worker: str, **_: Any) -> None:
        self._events.put_nowait(functools.partial(self._lose, worker))

    def log_event(self, topic: str, msg: Any) -> None:
        if topic == _dask.REPORTS:
            self._events.put_nowait(functools.partial(self._take_report, **msg))

    async def run(self, launched: list[Launched], waits: bool) -> None:
        """With `waits`, having no workers is no failure."""
        batches, last_had_workers = self._batches, time.monotonic()
        with tqdm(total=batches.units, initial=batches.done, disable=not sys.stderr.isatty(), leave=False, miniters=0,
                  dynamic_ncols=True, bar_format="{l_bar}{bar}| {n}/{total} units{postfix}, {remaining} left") as bar:
            while batches.done < batches.units:
                self._hand_out()
                with contextlib.suppress(TimeoutError):
                    (await asyncio.wait_for(self._events.get(), TICK))()
                await self._tend(launched)
                if self._hands or waits or any(worker.is_starting for worker in launched):
                    last_had_workers = time.monotonic()
                if time.monotonic() - last_had_workers > PATIENCE:
                    raise Error("error: no worker is left")
                bar.set_postfix_str(f"{len(self._hands)} worker{'s' * (len(self._hands) != 1)}", refresh=False)
                bar.update(batches.done - bar.n)

    async def _tend(self, launched: list[Launched]) -> None:
        for worker in launched:
            if worker.has_given_up:
                worker.start()
        failures = [worker.failure for worker in launched if worker.failure]
        if failures and len(failures) == len(launched) and not self._hands:
            raise Error("\n".join(["error: no worker could start", *dict.fromkeys(failures)]))
        for failure in failures:
            self._say_once(failure.replace("error: ", "warning: "))

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message)

    def _hand_out(self) -> None:
        for address, hand in self._hands.items():
            if not hand.batch and (batch := self._batches.assign(hand, time.monotonic())):
                self._tasks[address] = self._client.submit(  # type: ignore[no-untyped-call]
                    run_batch, batch.start, batch.stop, workers=[address], pure=False)

    def _add(self, address: str, name: str, threads: int) -> None:
        self._hands[address], self._names[address] = Hand(threads), name
        self._batches.hands.append(self._hands[address])

    def _lose(self, address: str) -> None:
        self._tasks.pop(address, None)
        self._batches.lose(self._hands.pop(address))
        say(f"note: the worker on {self._names.pop(address)} has left or does not answer; its units are done again")
        if not self._hands:
            say(f"note: waiting for a worker, such as `gyre worker {shlex.quote(str(self._session.root))}`")

    def _take_report(self, worker: str, receipt: str, error: str, notes: list[str], seconds: float) -> None:
        if not self._tasks.pop(worker, None):
            return
        for note in notes:
            self._say_once(note)
        hand = self._hands[worker]
        if error:
            if not (error.startswith("error: out of memory") and self._batches.shrink(hand)):
                raise Error(error)
        elif batch := self._batches.finish(hand, seconds):
            name = f"{batch.start}-{batch.stop}"
            (self._session.path / receipt).rename(self._done / name)  # From here on it counts, and only this once.
            print(name, flush=True)


async def check_hosts(launched: list[Launched]) -> None:
    """A host that is merely slow to load the input holds up the others only for a while."""
    deadline = time.monotonic() + 3 * PATIENCE
    while any(worker.is_starting for worker in launched) and time.monotonic() < deadline:
        await asyncio.sleep(TICK)
    if failures := [worker.failure for worker in launched if worker.failure]:
        raise Error("\n".join(["error: the job was not started, since these hosts are not ready:", *failures]))


async def listen(session: Session, addresses: list[str]) -> tuple[_dask.Scheduler, distributed.Client]:
    session.create_key()
    security = _dask.configure(session, PATIENCE)
    try:
        scheduler = await _dask.Scheduler(  # type: ignore[no-untyped-call]
            host=addresses, protocol="tls", security=security, dashboard=False)
    except RuntimeError as failure:
        raise Error(f"error: cannot listen on {', '.join(addresses)}: {failure.__cause__}") from None
    client = await distributed.Client(  # type: ignore[no-untyped-call]
        scheduler.address, security=security, asynchronous=True, set_as_default=False)
    return scheduler, client


async def farm(session: Session, arguments: argparse.Namespace) -> None:
    workers = [(host, int(threads)) for host, threads in (text.split(":") for text in arguments.worker)]
    hosts = [host for host, _ in workers if host]
    scheduler, client = await listen(session, addresses_to_listen_on(arguments.listen, hosts))
    coordinator = Coordinator(session, arguments.units, scheduler, client)
    session.announce([listener.contact_address for listener in scheduler.listeners])
    waits = bool(arguments.listen) or not workers
    if waits:
        say(f"workers can join with `gyre worker {shlex.quote(str(session.root))}`")
    settings = Settings(arguments.gyre, session.root, arguments.memory_limit, say)
    launched: list[Launched] = []
    try:
        for host, threads in workers:
            (worker := Launched(host, threads, settings)).start()
            launched.append(worker)
        if hosts:
            await check_hosts(launched)
        await coordinator.run(launched, waits)
    finally:
        for address in scheduler.workers:
            scheduler.worker_send(address, {"op": "close"})
        await asyncio.shield(asyncio.gather(*(worker.stop() for worker in launched)))


async def serve(session: Session, arguments: argparse.Namespace) -> None:
    """`gyre farm` writes nothing to this process, so its input is readable only at the end, whatever brings that."""
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    job = asyncio.create_task(farm(session, arguments))

    def end() -> None:
        loop.remove_reader(sys.stdin)
        ended.set()
        job.cancel()

    loop.add_reader(sys.stdin, end)
    with contextlib.suppress(asyncio.CancelledError, BrokenPipeError):
        await job
    await ended.wait()
    shutil.rmtree(session.root if arguments.scratch else session.path, ignore_errors=True)


def coordinate(arguments: argparse.Namespace) -> None:
    # They are blocked from the start. Unlike blocking or ignoring them, a handler does not pass to the workers.
    signals = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    for number in signals:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)
    # Unlike asyncio.run, this does not wait for Dask's own tasks.
    asyncio.new_event_loop().run_until_complete(serve(Session(arguments.session), arguments))
