"""Starts workers on this machine or by ssh, so that none outlives this process."""
import asyncio
import contextlib
import ctypes
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gyre._errors import Error
from gyre.farm._session import PATIENCE
from gyre.farm._worker import JOINED

# All that a host's shell is given as text. The values follow on its standard input, a line each, and the end of that
# input kills the worker, even a frozen one. The empty line tells that the login is over.
REMOTE_COMMAND = (
    "sh -c 'echo; exec >/dev/null; "
    "for name in GYRE_PYTHON gyre job threads memory; do IFS= read -r $name || exit; done; export GYRE_PYTHON; "
    "exec 3<&0; (read rest <&3; kill -9 0) >/dev/null 2>&1 & "
    'exec "$gyre" worker -j "$threads" ${memory:+--memory-limit "$memory"} -- "$job"\'')

# By default an sshd drops logins once 10 are under way. Any two hosts may share one, as a jump host or by two names.
LOGINS_AT_ONCE = 8


@dataclass(frozen=True)
class Settings:
    gyre: Path
    job: Path
    memory_limit: int  # 0 leaves it to each machine.
    say: Callable[[str], None]
    logins: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(LOGINS_AT_ONCE))


def _die_with_parent() -> None:
    pr_set_pdeathsig = 1
    ctypes.CDLL(None).prctl(pr_set_pdeathsig, int(signal.SIGKILL))


def _ssh(host: str) -> list[str]:
    options = {"BatchMode": "yes", "ConnectTimeout": round(PATIENCE), "ServerAliveInterval": round(PATIENCE),
               "ControlPath": "none", "ClearAllForwardings": "yes", "RemoteCommand": "none"}
    return ["ssh", "-T", "-x", "-a", *(f"-o{name}={value}" for name, value in options.items()), "--", host,
            REMOTE_COMMAND]


class Launched:
    """A worker's process, or the ssh that leads to it. Without a host, it is on this machine."""

    def __init__(self, host: str, threads: int, settings: Settings) -> None:
        self.host = host
        self.has_joined = False
        self.failure = ""
        self._say, self._logins, self._is_stopped = settings.say, settings.logins, False
        self._process: asyncio.subprocess.Process | None = None
        memory = str(settings.memory_limit or "")
        values = [sys.executable, str(settings.gyre), str(settings.job), str(threads), memory] if host else []
        if any("\n" in value for value in values):
            raise Error("error: with --hosts, the paths of Gyre and of the job's folder cannot have a line break")
        self._input = os.fsencode("".join(f"{value}\n" for value in values))
        self._words = _ssh(host) if host else [str(settings.gyre), "worker", "-j", str(threads),
                                               *(["--memory-limit", memory] if memory else []), "--", str(settings.job)]

    def start(self) -> None:
        self.has_joined, self._process = False, None
        self._following = asyncio.create_task(self._run())

    @property
    def is_starting(self) -> bool:
        return not self.has_joined and not self._following.done()

    @property
    def has_given_up(self) -> bool:
        """It took the coordinator for gone, as after a pause of either. One that was killed is meant to stay away."""
        return (self.has_joined and self._following.done() and self._process is not None
                and self._process.returncode in (0, 1))

    async def _run(self) -> None:
        try:
            async with self._logins:
                process = self._process = await asyncio.create_subprocess_exec(
                    *self._words, stdin=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE if self.host else asyncio.subprocess.DEVNULL,
                    process_group=0, preexec_fn=_die_with_parent)
                assert process.stdin
                process.stdin.write(self._input)
                if process.stdout:
                    with contextlib.suppress(TimeoutError):  # A host that hangs must not keep the others waiting.
                        await asyncio.wait_for(process.stdout.read(1), PATIENCE)
        except OSError as cause:
            self.failure = f"{self.host or 'this machine'}: cannot run {self._words[0]}: {cause.strerror}"
        else:
            await self._follow(process)

    async def _follow(self, process: asyncio.subprocess.Process) -> None:
        assert process.stderr
        said = ""
        while chunk := await process.stderr.read(4096):
            said = said[-4096:] + chunk.decode(errors="replace")
            self.has_joined |= JOINED in said
        status = await process.wait()
        where = self.host or "this machine"
        ending = f"by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"with status {status}"
        has_crashed = status < 0 and status != -signal.SIGKILL
        if not self.has_joined:
            if status != -signal.SIGKILL:
                self.failure = f"{where}: {said.strip() or f'the worker ended {ending}'}"
        elif has_crashed or (status != 0 and not self._is_stopped):
            self._say(f"warning: a worker on {where} ended {ending}\n{said.split(JOINED, 1)[-1].strip()}".strip())

    async def stop(self) -> None:
        self._is_stopped = True
        if not self._process:
            self._following.cancel()
            return
        assert self._process.stdin
        self._process.stdin.close()
        if self.host:
            await asyncio.wait([self._following], timeout=PATIENCE / 10)
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        await asyncio.wait([self._following], timeout=PATIENCE / 10)
