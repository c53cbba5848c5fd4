"""The ways to run a case on the engine, and which of them a seed draws."""
import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from random import Random

from tests.random.case import Case
from tests.random.farm import choices_of_units, farm
from tests.random.judge import engine_command
from tests.random.library import library
from tests.random.live import live
from tests.random.proofs import proofs
from tests.random.session import session
from tests.random.trial import Trial

STRATEGIES = ["", "--iteration bulk", "--iteration incremental", "--iteration microstep"]


def plain_run(case: Case, options: list[str], _seed: int) -> Trial:
    return Trial(case, shlex.join(engine_command(case, options)))


@dataclass(frozen=True)
class Mode:
    weight: float  # Those that cost more are drawn less often.
    trial: Callable[[Case, list[str], int], Trial]
    options: tuple[str, ...] = ("",)  # One of them is drawn.
    # Further options, which are tried in turn until the engine accepts the program.
    alternatives: Callable[[Case, int], list[list[str]]] = lambda case, seed: [[]]


MODES = {
    "run": Mode(41, plain_run),
    "partitions": Mode(26, plain_run, ("--partitions 2", "--partitions 3", "--partitions 3")),
    "repl": Mode(10, session, ("", "", "", "", "--partitions 3")),
    "live": Mode(10, live, ("", "", "", "", "", "--partitions 2")),
    "why": Mode(8, proofs),
    "library": Mode(3, library),
    "farm": Mode(2, farm, alternatives=choices_of_units),
}


@dataclass(frozen=True)
class Configuration:
    mode: str
    options: list[str]
    seed: int = 0  # For the mode's own draws.

    def alternatives(self, case: Case) -> list["Configuration"]:
        return [replace(self, options=self.options + more) for more in MODES[self.mode].alternatives(case, self.seed)]

    def trial(self, case: Case) -> Trial:
        return MODES[self.mode].trial(case, self.options, self.seed)


def allowed_modes() -> list[str]:
    names = os.environ.get("GYRE_MODES", "").replace(",", " ").split() or list(MODES)
    if not set(names) <= set(MODES):
        sys.exit(f"GYRE_MODES takes some of {','.join(MODES)}")
    return names


def configurations(seed: int) -> list[Configuration]:
    """Four runs, with every thread count. No two force the same strategy."""
    random = Random(seed)
    strategies = random.sample(STRATEGIES, 4)
    if os.environ.get("GYRE_CLUSTER"):
        return [Configuration("partitions", ["-j", count, *strategy.split(), "--processes", processes])
                for strategy, (processes, count) in zip(strategies, product("23", "12"))]
    threads = random.sample(["1", "2", "8"], 3) + random.sample(["1", "2", "8"], 1)
    names = allowed_modes()
    modes = random.choices(names, [MODES[name].weight for name in names], k=4)
    # A forced strategy switches some rewrites off, so the modes that are seldom drawn mostly go without one.
    strategies = ["" if MODES[mode].trial is not plain_run and random.random() < 0.6 else strategy
                  for mode, strategy in zip(modes, strategies)]
    return [Configuration(mode, ["-j", count, *strategy.split(), *random.choice(MODES[mode].options).split()],
                          random.getrandbits(32)) for mode, strategy, count in zip(modes, strategies, threads)]
