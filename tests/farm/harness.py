"""Starts farms and workers, and compares what they write with `gyre run`."""
import contextlib
import filecmp
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

import psutil

from tests.cli.workspace import WorkspaceTest
from tests.queries.harness import PATIENCE_SECONDS, ROOT
from tests.support.hosts import wait_until

PROGRAMS = Path(__file__).parent / "programs"
VERTICES = 60


class Started:
    """A `gyre` in the background."""

    def __init__(self, words: Sequence[str], folder: Path, environment: dict[str, str]) -> None:
        self._printed, self._said = tempfile.TemporaryFile("a+"), tempfile.TemporaryFile("a+")
        self.process = subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=self._printed,
                                        stderr=self._said, env=os.environ | environment, start_new_session=True)

    def said(self) -> str:
        return os.pread(self._said.fileno(), 1 << 20, 0).decode()

    def printed(self) -> str:
        return os.pread(self._printed.fileno(), 1 << 20, 0).decode()

    def wait_to_say(self, text: str) -> None:
        wait_until(lambda: self.process.poll() is not None or text in self.said())
        assert text in self.said(), self.said()

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self._printed.close()
        self._said.close()


class FarmTest(WorkspaceTest):
    def setUp(self) -> None:
        super().setUp()
        self.folder = self.folder / "a b'c;$(d)"
        self.folder.mkdir()
        self.environment: dict[str, str] = {}
        self.write_graph()

    def write_graph(self, vertex: str = "{}") -> None:
        chance = random.Random(1)
        edges = [(x, chance.randrange(VERTICES + 5)) for x in range(VERTICES) for _ in range(chance.randint(1, 3))]
        self.write("edge.facts", "".join(f"{vertex.format(x)}\t{vertex.format(y)}\n" for x, y in edges))

    def do_without_dask(self, cuts: int = 5) -> None:
        stand_in = shlex.join([sys.executable, "-B", "-P", str(Path(__file__).with_name("without_dask.py"))])
        self.write("python", f'#!/bin/sh\nexec {stand_in} "$@"\n')
        (self.folder / "python").chmod(0o755)
        self.enterContext(mock.patch.dict(os.environ, GYRE_PYTHON=str(self.folder / "python"), GYRE_CUTS=str(cuts),
                                          PYTHONPATH=str(ROOT / "python")))

    def start(self, *words: str, through: Sequence[str] = ()) -> Started:
        started = Started([*through, self.binary, *words], self.folder, self.environment)
        self.addCleanup(started.end)
        return started

    def finish(self, started: Started, status: int = 0) -> None:
        self.assertEqual(started.process.wait(PATIENCE_SECONDS), status, started.said())

    def assert_written_as_by_run(self, printed: str, *words: str) -> None:
        """The farm has written to `farmed`."""
        self.assertEqual(printed, self.gyre("run", *words, "-D", "ran").stdout)
        names = sorted(os.listdir(self.folder / "ran"))
        self.assertEqual(sorted(os.listdir(self.folder / "farmed")), names)
        self.assertEqual(filecmp.cmpfiles(self.folder / "ran", self.folder / "farmed", names, False), (names, [], []))

    def assert_same(self, program: str | Path, each: str, *options: str) -> None:
        farmed = self.gyre("farm", str(program), "--each", each, *options, "-D", "farmed")
        self.assert_written_as_by_run(farmed.stdout, str(program), *options)

    def processes(self) -> list[psutil.Process]:
        """Those whose command names a job in this test's folder."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if any(str(self.folder) in word for word in process.cmdline()):
                    found.append(process)
        return found

    def assert_nothing_left(self) -> None:
        wait_until(lambda: not self.processes())
        self.assertEqual(list(self.folder.rglob("*gyre-farm*")), [])


class HeldFarmTest(FarmTest):
    """For programs/held.dl."""
    HELD = str(PROGRAMS / "held.dl")

    def setUp(self) -> None:
        super().setUp()
        subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", f'-DFOLDER="{self.folder}"', "-o", "libfunctors.so",
                        "-I", ROOT / "runtime/api/include", PROGRAMS / "pause.c"], cwd=self.folder, check=True)
        self.write("calls", "")

    def hold(self, first_unit: int) -> None:
        self.write("hold", str(first_unit))

    def release(self) -> None:
        (self.folder / "hold").unlink()

    def calls(self) -> list[tuple[int, ...]]:
        """The unit, process and thread of each."""
        return [tuple(map(int, line.split())) for line in self.read("calls").splitlines()]

    def wait_for_held(self, count: int) -> list[int]:
        """Returns the workers' processes."""
        def held() -> list[int]:
            return list(dict.fromkeys(call[1] for call in self.calls() if call[0] >= int(self.read("hold"))))

        wait_until(lambda: len(held()) >= count)
        return held()

    def start_farm(self, *options: str, through: Sequence[str] = ()) -> Started:
        return self.start("farm", self.HELD, "--each", "source", "-D", "farmed", *options, through=through)

    def assert_succeeds(self, farm: Started) -> None:
        self.finish(farm)
        self.assert_nothing_left()
        self.assert_written_as_by_run(farm.printed(), self.HELD)
