"""`gyre farm` from Python. The other end of its socket is `Caller` in cli/farm.cpp."""
import os
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from gyre._columns import Array
from gyre._errors import Error
from gyre._handle import FilePath
from gyre._program import start_gyre
from gyre.farm._library import JobInstance


@dataclass(frozen=True)
class Batch:
    """The output rows of some units."""
    columns: dict[str, dict[str, Array]]  # By relation, as `Instance.columns` gives them.

    def rows(self, relation: str) -> list[tuple[Any, ...]]:
        return list(zip(*(array.tolist() for array in self.columns[relation].values())))


def _texts(channel: socket.socket) -> Iterator[str]:
    unread = b""
    while received := channel.recv(4096):
        *whole, unread = (unread + received).split(b"\0")
        yield from map(os.fsdecode, whole)


def _take_batches(channel: socket.socket, on_batch: Callable[[Batch], object]) -> None:
    texts = _texts(channel)
    job, library, listed = (next(texts, None) for _ in range(3))
    if job is None or library is None or listed is None:
        return
    results = [line.split(maxsplit=2) for line in listed.splitlines()]
    if not results:
        raise Error("error: no output has rows that belong to one unit each, so on_batch would get nothing")
    with JobInstance(Path(library), Path(job)) as reader:
        for receipt in texts:
            on_batch(Batch({name: reader.read_batch(Path(receipt), int(number), in_library)
                            for number, name, in_library in results}))
            channel.sendall(b".")


def _pass_on(messages: IO[bytes]) -> str:
    """Shows the progress and notes as they come, and returns the error, which is the last thing said."""
    error = ""
    for line in (raw.decode(errors="replace") for raw in messages):
        if error or "error: " in line:
            error += line
        else:
            sys.stderr.write(line)
    return error.strip()


def run(program: FilePath, each: str, options: Sequence[str] = (),
        on_batch: Callable[[Batch], object] | None = None) -> None:
    """Runs `gyre farm` with the options. `on_batch` takes the outputs that are per unit, in place of their files.

    It is called on this thread, once for each batch, in no fixed order. What it raises stops the job.
    """
    ours, theirs = socket.socketpair()
    words = ["farm", f"--each={each}", *options, *([f"--hand-over={theirs.fileno()}"] if on_batch else []), "--",
             os.fspath(program)]
    with ours, theirs, start_gyre(words, pass_fds=[theirs.fileno()]) as process, ThreadPoolExecutor(1) as executor:
        theirs.close()
        assert process.stderr
        error = executor.submit(_pass_on, process.stderr)
        try:
            if on_batch:
                _take_batches(ours, on_batch)
            process.wait()
        finally:
            process.terminate()
            process.wait()
    if process.returncode != 0:
        raise Error(error.result() or f"error: gyre farm ended with status {process.returncode}")
