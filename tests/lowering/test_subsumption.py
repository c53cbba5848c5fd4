"""Subsumptions that are a `keep`, and those that miss being one by a detail, against their definition."""
from collections.abc import Sequence
from random import Random

from tests.lowering.harness import COMPARISONS, LoweringTest, Part, atom, declaration


class Subsumption:
    def __init__(self, random: Random, arity: int) -> None:
        self.worse = [f"k{column}" for column in range(arity)]
        self.better = list(self.worse)
        column = random.randrange(arity)
        self.worse[column], self.better[column] = "a", "b"
        self.tests = [(random.choice([*COMPARISONS, "<", ">"]), *random.sample("ab", 2))]
        if arity > 1 and random.random() < 0.6:
            self.bend(random, random.choice([other for other in range(arity) if other != column]))

    def bend(self, random: Random, column: int) -> None:
        self.worse[column], self.better[column] = random.choice(
            [("_", "_"), ("1", "1"), ("0", "2"), ("a", "a"), ("b", "a")] + [("c", "d"), ("c", "c")] * 2)
        names = sorted({*self.worse, *self.better} - {"_"})
        test = (random.choice(list(COMPARISONS)), *random.sample(names, 2))
        self.tests = random.choice([self.tests, [test], [*self.tests, test]])

    def text(self, relation: str) -> str:
        body = ", ".join(f"{left} {sign} {right}" for sign, left, right in self.tests)
        return f"{atom(relation, self.worse)} <= {atom(relation, self.better)} :- {body}."

    def drops(self, row: Sequence[int], other: Sequence[int]) -> bool:
        values = {str(constant): constant for constant in range(3)}
        fits = all(term == "_" or values.setdefault(term, value) == value
                   for term, value in zip([*self.worse, *self.better], [*row, *other]))
        return row != other and fits and all(COMPARISONS[sign](values[x], values[y]) for sign, x, y in self.tests)


def part(seed: int) -> Part:
    random, name = Random(seed), f"r{seed}"
    arity = random.randint(1, 3)
    rows = sorted({tuple(random.randint(-1, 2) for _ in range(arity)) for _ in range(2 * arity * arity + 1)})
    rules = [Subsumption(random, arity) for _ in range(random.choice([1, 1, 2]))]
    lines = [declaration(name, arity), " ".join(f"{atom(name, row)}." for row in rows)]
    return Part(name, "\n".join(lines + [rule.text(name) for rule in rules]),
                {row for row in rows if not any(rule.drops(row, other) for rule in rules for other in rows)})


class SubsumptionTest(LoweringTest):
    def test_random_subsumptions(self) -> None:
        self.assert_rows([part(seed) for seed in range(150)])
