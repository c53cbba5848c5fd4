"""`gyre worker`: loads the job's library and input once, and runs the batches that Dask brings."""
import argparse
import asyncio
import contextlib
import os
import secrets
import signal
import socket
import ssl
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

import distributed
from distributed.comm.addressing import get_address_host_port

from gyre._errors import Error
from gyre.farm import _dask
from gyre.farm._library import JobInstance
from gyre.farm._session import PATIENCE, Session

JOINED = "joined the job"


def leave(status: int, message: str) -> NoReturn:
    """A batch in progress needs no stopping: it counts only when the coordinator has its report."""
    with contextlib.suppress(OSError):
        print(message, file=sys.stderr, flush=True)
    os._exit(status)


class Worker(_dask.WithoutHttp, distributed.Worker):
    session: Session
    instance: JobInstance

    async def close(self, *_: Any, **__: Any) -> NoReturn:
        leave(0, "left the job, whose coordinator has ended or has let this worker go")


def run_batch(first: int, end: int) -> None:
    """The task. It reports by an event, which reaches the coordinator without its asking a worker that may be gone."""
    worker = distributed.get_worker()
    assert isinstance(worker, Worker)
    receipt, error, started = f"receipt-{secrets.token_hex(8)}", "", time.monotonic()
    try:
        worker.instance.run_batch(range(first, end), worker.session.path / receipt)
    except Error as cause:
        error = str(cause)
    worker.log_event(_dask.REPORTS, {"worker": worker.address, "receipt": receipt, "error": error,
                                     "notes": list(worker.instance.notes), "seconds": time.monotonic() - started})
    worker.instance.notes.clear()


def find_session(root: Path) -> Session:
    """A coordinator may still be reading its input."""
    deadline = time.monotonic() + PATIENCE / 4
    while not (session := Session.find(root)):
        if not any(root.glob("gyre-farm/session-*")) and time.monotonic() > deadline:
            raise Error(f"error: no farm is running in {root}, as far as this machine and user can see; a job's "
                        "folder must be on a file system that all hosts share")
        if time.monotonic() > deadline + 30 * PATIENCE:
            raise Error(f"error: the farm in {root} takes no workers; is it still running?")
        time.sleep(0.1)
    return session


def find_route(addresses: list[str], context: ssl.SSLContext, patience: float) -> tuple[str, str]:
    """An address at which the coordinator answers, and this machine's on the way there."""
    failures = []
    for address in addresses:
        try:
            with context.wrap_socket(socket.create_connection(get_address_host_port(address), patience / 2)) as probe:
                return address, probe.getsockname()[0]
        except OSError as cause:
            failures.append(f"{address}: {cause.strerror or cause}")
    raise Error(f"error: cannot reach the job's coordinator ({'; '.join(failures)}). It has ended, a firewall is in "
                "the way, or it needs --listen with an address that this machine can reach")


async def watch_coordinator(worker: Worker, patience: float) -> NoReturn:
    """Dask's worker would wait for ever on a coordinator that is frozen or cut off."""
    while True:
        try:
            await asyncio.wait_for(worker.scheduler.echo(), patience)
        except OSError:
            leave(1, "error: the job's coordinator no longer answers")
        await asyncio.sleep(patience / 10)


async def serve(session: Session, threads: int, memory_limit: int) -> None:
    patience, addresses = session.contact()
    security = _dask.configure(session, patience)
    context = security.get_connection_args("worker")["ssl_context"]  # type: ignore[no-untyped-call]
    coordinator, own_address = find_route(addresses, context, patience)
    instance = JobInstance(session.path / "libjob.so", session.job, threads, memory_limit)
    instance.join(session.path / "briefing")
    worker = Worker(coordinator, host=own_address, protocol="tls", security=security, nthreads=1, memory_limit=0,
                    name=f"{socket.gethostname()} (process {os.getpid()}, {secrets.token_hex(2)})",
                    resources={"threads": threads},
                    local_directory=str(session.path), dashboard=False)
    worker.session, worker.instance = session, instance
    watch = asyncio.create_task(watch_coordinator(worker, patience))
    await worker
    print(JOINED, file=sys.stderr, flush=True)
    await watch


def work(arguments: argparse.Namespace) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve(find_session(arguments.job.absolute()), arguments.threads, arguments.memory_limit))
