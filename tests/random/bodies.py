"""Random rule bodies, in any shape that the language allows."""
import re
from collections.abc import Callable, Sequence

from tests.random.builder import Builder, Relation
from tests.random.expressions import ANY_VALUE_OF, Scope
from tests.random.sorts import EXACT, HUGE, PATTERNS, SMALL, SYMBOL, UNSIGNED, WEIGHT, WILD, Sort


def aggregate_text(b: Builder, operation: str, literals: Sequence[str]) -> str:
    """A `sum` or `mean` over several atoms may have no `_` beside its value, so those of its atoms get names."""
    if operation.startswith(("sum", "mean")) and len(literals) > 1:
        literals = [re.sub(r"\b_\b", lambda _: b.name("_w"), literal) if re.fullmatch(r"[\w ]+\(.*\)", literal)
                    else literal for literal in literals]
    return f"{operation} : {{ {', '.join(literals)} }}"


class Body(Scope):
    def __init__(self, b: Builder, outer: "Body | None" = None) -> None:
        super().__init__(b, outer)
        self.depth: int = outer.depth + 1 if outer else 0

    def some_relation(self) -> Relation:
        """Recent relations are likelier, so that programs grow deep."""
        b = self.b
        joinable = [relation for relation in b.readable if self.join_columns(relation)]
        choices = joinable if joinable and (b.wide or b.chance(0.9)) else b.readable
        return b.pick(*choices, *choices[-2:])

    def join_columns(self, relation: Relation) -> list[int]:
        bound = {variable.sort for variable in self.variables}
        columns = [column for column, sort in enumerate(relation.sorts) if sort in bound]
        vertices = [column for column in columns if relation.sorts[column] is self.b.vertex]
        return vertices if vertices or (self.b.wide and self.b.vertex in relation.sorts) else columns

    def join(self, relation: Relation, connected: bool = True) -> None:
        b = self.b
        columns = self.join_columns(relation) if connected else []
        key = b.pick(*columns) if columns else None
        before = list(self.variables)
        terms = [b.pick(*(variable.name for variable in before if variable.sort is sort)) if column == key
                 else self.term(sort) for column, sort in enumerate(relation.sorts)]
        self.literals.append(relation(*terms))

    def term(self, sort: Sort) -> str:
        b = self.b
        kind = b.weighted({"new": 70, "wildcard": 12, "bound": 9, "constant": 3, "computed": 2,
                           "pattern": 25 if sort.type in PATTERNS else 0})
        if kind == "wildcard":
            return "_"
        if kind == "constant":
            return b.constant(sort)
        if kind == "bound" and self.fitting(sort):
            return self.leaf(sort)
        if kind == "computed" and self.fitting(sort):
            return self.expression(sort, 1)
        return self.pattern(sort) if kind == "pattern" else self.bind(sort)

    def pattern(self, sort: Sort) -> str:
        template, fields = self.b.pick(*PATTERNS[sort.type])
        return template.format(*(self.bind(field) if self.b.chance(0.8) else "_" for field in fields))

    def probe(self) -> str:
        """An atom that binds nothing."""
        relation = self.some_relation()
        return relation(*(self.leaf(sort) if self.fitting(sort) and self.b.chance(0.75) else "_"
                          for sort in relation.sorts))

    def comparison(self) -> str:
        b = self.b
        if not self.variables:
            return f"{b.constant(SMALL)} <= {b.constant(SMALL)}"
        left = b.pick(*self.variables)
        if left.sort.type == "symbol" and b.chance(0.3):
            test = b.pick('match("a.*", {})', 'match("[a-z]+[0-4]?", {})', 'contains("a", {})',
                          'contains("1", {})', 'contains({}, "a b ab v1")')
            return b.pick("", "!") + test.format(left.name)
        others = [other.name for other in self.fitting(left.sort) if other != left]
        right = b.pick(*others) if others and b.chance(0.6) else b.constant(left.sort)
        if left.sort.type in PATTERNS:
            return f"{left.name} {b.pick('!=', '!=', '=')} {right}"
        if b.chance(0.2):
            right = self.expression(left.sort)
        sides = b.shuffled([left.name, right])
        return f"{sides[0]} {b.pick('!=', '!=', '!=', '<', '<=', '<=', '>', '>=', '>=', '=')} {sides[1]}"

    def test(self) -> str:
        return self.comparison() if self.b.chance(0.6) else self.b.pick("!", "!", "") + self.probe()

    def assign(self) -> None:
        b = self.b
        source = b.pick(*self.variables) if self.variables else None
        if source and source.sort.type in PATTERNS:
            sides = [source.name, self.pattern(source.sort)]
        else:
            sort = source.sort if source and b.chance(0.7) else b.pick(SMALL, SYMBOL, EXACT, WILD, UNSIGNED)
            sides = [self.expression(sort, b.pick(0, 1, 1, 2)), self.bind(sort, computed=True)]
        self.literals.append(" = ".join(b.shuffled(sides)))

    def add_range(self) -> None:
        b = self.b
        small, exact = f"{self.leaf(SMALL)} % 6", f"{self.leaf(EXACT)} % 3.0"
        sort, bounds = b.pick(
            (SMALL, f"0, {small}"), (SMALL, f"{small}, {b.pick(-2, 3)}"),
            (SMALL, f"{b.pick(-3, 4)}, {small}, {self.leaf(SMALL)}"),
            (UNSIGNED, f"{self.leaf(UNSIGNED)} % 5u, 2u"), (EXACT, f"{exact}, 1.5, {b.pick(0.75, -0.5)}"),
            (HUGE, "9223372036854775803, 9223372036854775807, 3"))
        bound = [variable.name for variable in self.fitting(sort)]
        variable = b.pick(*bound) if bound and b.chance(0.2) else self.bind(sort, computed=True)
        self.literals.append(f"{variable} = range({bounds})")

    def aggregate(self) -> None:
        b = self.b
        inner = Body(b, self)
        correlated = b.chance(0.75)
        if not correlated:
            inner.variables = []
        inherited = len(inner.variables)
        inner.join(inner.some_relation())
        inner.grow(atoms=b.pick(0, 0, 0, 1, 1, 2), extras=b.pick(0, 0, 0, 1, 2))
        own = inner.variables[inherited:]
        operation, sort = inner.aggregator(b.pick(*own).sort if own else None)
        text = aggregate_text(b, operation, b.shuffled(inner.literals))
        if self.fitting(sort) and b.chance(0.1):
            self.literals.append(f"{self.leaf(sort)} {b.pick('=', '=', '<=', '!=')} {text}")
        else:
            self.literals.append(f"{self.bind(sort, computed=operation != 'count')} = {text}")

    def aggregator(self, sort: Sort | None) -> tuple[str, Sort]:
        """An operation on this body's values of `sort`, and the sort of its result."""
        b = self.b
        if sort is None or sort.type not in ANY_VALUE_OF or b.chance(0.25):
            return "count", SMALL
        value = self.expression(sort) if b.chance(0.25) else self.leaf(sort)
        summable = sort in (SMALL, WEIGHT, EXACT, UNSIGNED) or (sort.type == "number" and b.risky)
        if summable and b.chance(0.55):
            return f"sum ({value})", sort
        if sort in (SMALL, EXACT) and b.chance(0.3):
            return f"mean ({value})" if sort is EXACT else f"mean to_float({value} % 1000)", WILD
        return f"{b.pick('min', 'max')} ({value})", sort

    def disjunction(self) -> None:
        b = self.b
        graphs = [relation for relation in b.readable if relation.sorts == (b.vertex, b.vertex)]
        vertices = [variable.name for variable in self.variables if variable.sort is b.vertex]
        if graphs and vertices and b.chance(0.5):
            x, y = b.pick(*vertices), self.bind(b.vertex)
            self.literals.append(f"({b.pick(*graphs)(x, y)} ; {b.pick(*graphs)(y, x)})")
        else:
            self.literals.append(f"({self.test()} ; {self.test()}, {self.test()})")

    def grow(self, atoms: int, extras: int) -> None:
        b = self.b
        for _ in range(atoms):
            relation = self.some_relation()
            if not (b.wide and self.variables and b.vertex in relation.sorts) or self.join_columns(relation):
                self.join(relation, connected=b.wide or b.chance(0.9))
        additions: dict[Callable[[], None], float] = {
            self.add_test: 5, self.assign: 3, self.add_range: 0.7,
            self.aggregate: (4, 1.5, 0)[self.depth], self.disjunction: 0 if self.depth else 1,
        }
        for _ in range(extras):
            b.weighted(additions)()

    def add_test(self) -> None:
        test = self.test()
        self.literals.append(test)

    def supply(self, sorts: Sequence[Sort]) -> None:
        """Joins further relations, to have variables for most of a head's columns."""
        for sort in sorts:
            sources = [relation for relation in self.b.readable if sort in relation.sorts
                       and (not self.b.wide or not self.variables or self.join_columns(relation))]
            if sources and all(variable.sort is not sort for variable in self.variables) and self.b.chance(0.8):
                self.join(self.b.pick(*sources))

    def head(self, relation: Relation, finite: bool = False) -> str:
        """Prefers variables that the head does not have yet."""
        terms: list[str] = []
        for sort in relation.sorts:
            term = self.head_term(sort, finite)
            for _ in range(3):
                term = self.head_term(sort, finite) if term in terms else term
            terms.append(term)
        return relation(*terms)

    def some_sorts(self, count: int) -> list[Sort]:
        sorts = [variable.sort for variable in self.b.shuffled(self.variables)[:count]]
        if self.variables and self.variables[-1].computed and sorts:
            sorts[-1] = self.variables[-1].sort
        return sorts + [self.b.payload()] * (len(sorts) < count and self.b.chance(0.3))


def random_body(b: Builder, *required: Relation) -> Body:
    body = Body(b)
    for relation in required:
        body.join(relation)
    body.grow(atoms=b.pick(0, 0, 1) if required else b.pick(1, 1, 1, 2, 2, 3, 4), extras=b.pick(0, 0, 1, 1, 2, 3))
    return body


def random_rule(b: Builder, head: Relation, *required: Relation, finite: bool = False) -> None:
    body = random_body(b, *required)
    body.supply(head.sorts)
    text = body.head(head, finite)
    b.rule(text, *body.literals)


def narrowing(b: Builder, **variables: Sort) -> list[str]:
    """Usually nothing; else a random test on these variables, to bend a rule of a well-known shape."""
    if b.chance(0.75):
        return []
    body = Body(b)
    for name, sort in variables.items():
        body.know(name, sort)
    body.add_test()
    return body.literals
