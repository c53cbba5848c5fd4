"""An inline relation holds for the arguments for which one of its rules has a solution. Here every value is tried."""
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from tests.lowering.harness import COMPARISONS, LoweringTest, Part, atom, declaration

VALUES = range(4)
EDGES = {(0, 1), (1, 1), (1, 2), (1, 3), (2, 0), (3, 2), (3, 3)}
SHARED = declaration("e", 2) + "".join(f" {atom('e', edge)}." for edge in sorted(EDGES))

Binding = dict[str, int]


@dataclass(frozen=True)
class Relation:
    name: str
    holds: Callable[[int, int], bool]
    is_safe: bool  # Its rules bind its columns, and so to some of VALUES.


@dataclass(frozen=True)
class Condition:
    text: str
    holds: Callable[[Binding], bool]


EDGE = Relation("e", lambda x, y: (x, y) in EDGES, is_safe=True)


def value(term: str, binding: Binding) -> int:
    return sum(int(part) if part.isdigit() else binding[part] for part in term.split(" + "))


def call(relation: Relation, terms: Sequence[str], negated: bool = False) -> Condition:
    def holds(binding: Binding) -> bool:
        rows = itertools.product(*(VALUES if term == "_" else [value(term, binding)] for term in terms))
        return any(relation.holds(*row) for row in rows) != negated
    return Condition("!" * negated + atom(relation.name, terms), holds)


class Rule:
    """All rules draw on the same few names, so that an expansion that confuses variables goes wrong."""

    def __init__(self, random: Random, known: Sequence[Relation], is_safe: bool) -> None:
        self.random = random
        first, second, local, self.unused = random.sample("wxyz", 4)
        self.head = random.choice([[first, second]] * 4 + [[first, first], [first, "1"], ["2", first]])
        self.variables = sorted(set(self.head) & {first, second})
        self.locals = [local] * random.randint(0, 1)
        unbound = self.locals + self.variables * is_safe
        self.variables += self.locals
        safe = [relation for relation in known if relation.is_safe]
        self.body = [call(random.choice(safe), random.sample([name, random.choice(["_", "_", *unbound])], 2))
                     for name in unbound]
        self.body += [self.condition(known) for _ in range(random.randint(1, 2))]
        random.shuffle(self.body)

    def term(self) -> str:
        name = self.random.choice(self.variables)
        return self.random.choice([name, name, name, f"{name} + 1", str(self.random.choice(VALUES))])

    def condition(self, known: Sequence[Relation]) -> Condition:
        left, right, kind = self.term(), self.term(), self.random.random()
        sign, compare = self.random.choice(list(COMPARISONS.items()))
        if kind < 0.25:
            return Condition(f"{left} {sign} {right}", lambda at: compare(value(left, at), value(right, at)))
        if kind < 0.4:
            source = self.random.choice(self.variables)
            return Condition(f"{left} {sign} sum {self.unused} : e({source}, {self.unused})",
                             lambda at: compare(value(left, at), sum(y for x, y in EDGES if x == at[source])))
        relation = self.random.choice(known[-2:])
        terms = [left, "_" if relation.is_safe and self.random.random() < 0.2 else right]
        return call(relation, self.random.sample(terms, 2), negated=self.random.random() < 0.4)

    def derives(self, *row: int) -> bool:
        given = {term: argument for term, argument in zip(self.head, row) if not term.isdigit()}
        bindings = (given | dict(zip(self.locals, own)) for own in itertools.product(VALUES, repeat=len(self.locals)))
        return (tuple(value(term, given) for term in self.head) == row
                and any(all(condition.holds(binding) for condition in self.body) for binding in bindings))


def define(name: str, rules: Sequence[Rule], is_safe: bool, qualifier: str) -> tuple[Relation, str]:
    lines = [f"{atom(name, rule.head)} :- {', '.join(condition.text for condition in rule.body)}." for rule in rules]
    relation = Relation(name, cache(lambda x, y: any(rule.derives(x, y) for rule in rules)), is_safe)
    return relation, "\n".join([f"{declaration(name, 2)} {qualifier}", *lines])


def parts(seeds: range) -> Iterator[Part]:
    for seed in seeds:
        random, known, texts = Random(seed), [EDGE], []
        for level in range(random.randint(1, 2)):
            is_safe = random.random() < 0.4
            rules = [Rule(random, known, is_safe) for _ in range(random.randint(1, 2))]
            relation, text = define(f"i{seed}_{level}", rules, is_safe, "inline")
            known.append(relation)
            texts.append(text)
        caller = Rule(random, known, is_safe=True)
        caller.body.append(call(known[-1], [caller.term(), caller.term()], negated=random.random() < 0.4))
        result, text = define(f"r{seed}", [caller], True, "")
        yield Part(result.name, "\n".join([*texts, text]),
                   {row for row in itertools.product(VALUES, VALUES) if result.holds(*row)})


class InliningTest(LoweringTest):
    def test_random_inline_relations(self) -> None:
        drawn = list(parts(range(80)))
        self.assertGreater(sum(bool(part.rows) for part in drawn), len(drawn) // 4)
        self.assert_rows(drawn, shared=SHARED)
