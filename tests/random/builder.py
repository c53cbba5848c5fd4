"""The program under construction, and the random choices that hold for all of it."""
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from tests.random.case import ROUNDED, Case, Statement
from tests.random.sorts import PAYLOADS, TYPES, Sort, vertex_sort

T = TypeVar("T")


@dataclass(frozen=True)
class Relation:
    name: str
    sorts: tuple[Sort, ...]
    layout: tuple[int, ...]  # Where the generator's columns stand in the program: a permutation.

    def __call__(self, *terms: str) -> str:
        return f"{self.name}({', '.join(terms[column] for column in self.layout)})"

    def successor(self, word: str) -> "Relation":
        return replace(self, name=f"{word} {self.name}")


class Builder:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.case = Case()
        low, high = self.weighted({(2, 8): 40, (9, 30): 36, (70, 200): 20, (6000, 20000): 4})
        self.vertex = vertex_sort(self.random, self.random.randint(low, high))
        self.wide = low >= 70  # A product of two relations would be too large.
        self.large = low >= 6000
        self.clustered = self.chance(0.6 if self.large else 0.25)  # Rows stay within groups of few vertices.
        self.risky = self.chance(0.12)  # Operations that can fail may go unguarded.
        self.readable: list[Relation] = []
        self.constants: dict[Sort, list[str]] = {}  # Parameters, and `$superstep` within a block.
        self._numbers = itertools.count()
        self._declared_types: set[str] = set()

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self.random.sample(items, len(items))

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def payload(self) -> Sort:
        return self.weighted(PAYLOADS)

    def any_sort(self) -> Sort:
        return self.vertex if self.chance(0.5) else self.payload()

    def constant(self, sort: Sort) -> str:
        if self.constants.get(sort) and self.chance(0.4):
            return self.pick(*self.constants[sort])
        return self.pick(*sort.values[:20]).literal

    def say(self, line: str) -> None:
        self.case.statements.append(Statement(line))

    def rule(self, head: str, *body: str) -> None:
        statement = Statement(f"{head} :-", tuple(self.shuffled(body))) if body else Statement(f"{head}.")
        self.case.statements.append(statement)

    def until(self, *body: str) -> None:
        self.case.statements.append(Statement(".until", body))

    def need_type(self, sort: Sort) -> None:
        if sort.type in TYPES and sort.type not in self._declared_types:
            self._declared_types.add(sort.type)
            self.case.statements.insert(0, Statement(TYPES[sort.type]))

    def declare(self, prefix: str, sorts: Sequence[Sort], qualifier: str = "") -> Relation:
        layout: Sequence[int] = range(len(sorts))
        if prefix != ROUNDED and self.chance(0.4):
            layout = self.shuffled(layout)
        relation = Relation(self.name(prefix), tuple(sorts), tuple(layout))
        for sort in sorts:
            self.need_type(sort)
        columns = relation(*(f"c{column}: {sort.type}" for column, sort in enumerate(sorts)))
        self.say(f".decl {columns} {qualifier}".strip())
        return relation

    def declare_keep(self, prefix: str, key: Sequence[Sort], kept: Sequence[Sort], best: str) -> Relation:
        columns = ", ".join(f"c{len(key) + position}" for position in range(len(kept)))
        return self.declare(prefix, [*key, *kept], f"keep {best}({columns})")

    def publish(self, relation: Relation, shown: float = 0.75) -> None:
        """Lets later rules read a finished relation, and perhaps shows it: hidden ones get other plans."""
        self.readable.append(relation)
        if self.chance(shown):
            self.show(relation)

    def show(self, relation: Relation) -> None:
        if self.chance(0.12):
            self.say(f".printsize {relation.name}")
            return
        options = []
        if relation.sorts and self.chance(0.15):
            columns = self.shuffled(relation.layout)[:self.pick(1, 2)]
            keys = ", ".join(f"c{column}{self.pick('', ' desc', ' desc')}" for column in columns)
            options.append(f'order="{keys}"')
        if self.chance(0.5 if options else 0.04):
            options.append(f"limit={self.pick(0, 1, 3, 10, 5000)}")
        self.say(f".output {relation.name}" + (f"({', '.join(options)})" if options else ""))
