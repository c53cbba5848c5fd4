"""A case is an ordinary program whose input and answer are linear in a size, so that its work can be near-linear."""
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

Rows = Iterable[tuple[object, ...]]
Data = tuple[Mapping[str, Rows], Mapping[str, Rows]]  # The inputs, and the outputs that they must give.
Maker = Callable[[int, Random], Data]


@dataclass(frozen=True)
class Case:
    name: str
    program: str
    make: Maker
    options: tuple[str, ...]


def case(program: str, *options: str) -> Callable[[Maker], Case]:
    """Turns a function into the case of that name. `options` go to `gyre run`."""
    return lambda make: Case(make.__name__.replace("_", "-"), program.lstrip(), make, options)


def column(values: Iterable[object]) -> Rows:
    return [(value,) for value in values]


def ascending(n: int, random: Random, spacing: int = 10) -> list[int]:
    """Distinct numbers from 0 up, that are `spacing` apart on average."""
    return sorted(random.sample(range(spacing * n), n))


def chain(n: int) -> list[tuple[int, int]]:
    return [(i, i + 1) for i in range(n)]


def date(minutes: int) -> str:
    return (datetime(2001, 1, 1) + timedelta(minutes=minutes)).isoformat()


def word(number: int) -> str:
    """Words order as their numbers do."""
    return f"w{number:08}"
