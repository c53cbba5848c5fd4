"""Typed expressions over the variables that a body has bound."""
from dataclasses import dataclass

from tests.random.builder import Builder
from tests.random.data import existing
from tests.random.sorts import EXACT, HUGE, PATTERNS, SMALL, SYMBOL, UNSIGNED, WEIGHT, WILD, Sort

Form = tuple[str, list[Sort]]


def forms(operands: list[Sort], *templates: str) -> list[Form]:
    return [(template, operands) for template in templates]


def infix(sort: Sort, operators: str) -> list[Form]:
    return forms([sort, sort], *(f"({{}} {operator} {{}})" for operator in operators.split()))


def extremes(sort: Sort) -> list[Form]:
    return forms([sort, sort], "min({}, {})", "max({}, {})")


# Operations that do not fail on the values of these sorts, or only after they have grown for a long time.
SAFE_FORMS: dict[Sort, list[Form]] = {
    SMALL: [
        *infix(SMALL, "+ + + - - * band bor bxor land lor lxor"), *extremes(SMALL),
        *forms([SMALL], "({} + 1)", "({} - 1)", "(-({}))", "abs({})", "({} % 3)", "({} / 2)", "({} / -3)",
               "(bnot {})", "(lnot {})", "(({} % 4) ^ 2)", "(2 ^ ({} % 5))", "({} bshr 1)", "({} bshl 2)",
               "to_number(to_string({}))"),
        *forms([HUGE], "({} % 7)", "({} band 7)", "({} bshru 61)", "({} bshr 125)"),
        ("strlen({})", [SYMBOL]), ("to_number({})", [EXACT]), ("to_number({} % 5u)", [UNSIGNED]),
    ],
    WEIGHT: [*infix(WEIGHT, "+"), *extremes(WEIGHT), ("abs({})", [SMALL])],
    HUGE: [
        *infix(HUGE, "band bor bxor bshl bshr bshru"), *extremes(HUGE), ("({} bshl 40)", [SMALL]),
        *forms([HUGE], "({} / 2)", "({} % -1)", "(bnot {})", "({} + 0)"),
    ],
    UNSIGNED: [
        *infix(UNSIGNED, "+ - * band bor bxor bshl bshr"), *extremes(UNSIGNED),
        *forms([UNSIGNED], "({} / 3u)", "({} % 4u)", "({} ^ 3u)", "(bnot {})"), ("to_unsigned({})", [WEIGHT]),
    ],
    EXACT: [
        *infix(EXACT, "+ -"), *extremes(EXACT), ("to_float({} % 100)", [SMALL]),
        *forms([EXACT], "({} * 2.0)", "(-({}))", "abs({})", "floor({})", "ceil({})", "({} % 2.0)"),
    ],
    WILD: [
        *infix(WILD, "+ - * / ^ %"), *extremes(WILD), ("({} / 3.0)", [EXACT]),
        *forms([WILD], "sqrt({})", "log({})", "exp({})", "floor({})", "ceil({})", "abs({})", "(-({}))"),
        ("to_float({})", [HUGE]), ("to_float({})", [UNSIGNED]),
    ],
    SYMBOL: [
        *extremes(SYMBOL), ("cat({}, {})", [SYMBOL, SYMBOL]), ('cat({}, "-", {})', [SYMBOL, SYMBOL]),
        ("substr({}, {} % 3, 2)", [SYMBOL, WEIGHT]),
        *(("to_string({})", [sort]) for sort in (SMALL, HUGE, UNSIGNED, EXACT)),
    ],
}
RISKY_FORMS: dict[Sort, list[Form]] = {
    SMALL: [*infix(SMALL, "/ / % ^"), ("to_number({})", [WILD]), ("to_number({})", [SYMBOL])],
    HUGE: [*infix(HUGE, "+ - * / %"), *forms([HUGE], "(-({}))", "abs({})", "({} + 1)")],
    UNSIGNED: [*infix(UNSIGNED, "/ %"), ("to_unsigned({})", [EXACT])],
}
ANY_VALUE_OF = {"number": HUGE, "unsigned": UNSIGNED, "float": WILD, "symbol": SYMBOL}


@dataclass(frozen=True)
class Variable:
    name: str
    sort: Sort
    computed: bool = False  # In a recursive head, it could yield new values for ever.


class Scope:
    """The variables and literals of one body."""

    def __init__(self, b: Builder, outer: "Scope | None" = None) -> None:
        self.b = b
        self.variables: list[Variable] = list(outer.variables) if outer else []
        self.literals: list[str] = []

    def bind(self, sort: Sort, computed: bool = False) -> str:
        return self.know(self.b.name("x"), sort, computed)

    def know(self, name: str, sort: Sort, computed: bool = False) -> str:
        self.variables.append(Variable(name, sort, computed))
        return name

    def fitting(self, sort: Sort) -> list[Variable]:
        """The variables that may stand for `sort`: now and then those of other sorts with the same type."""
        own = [variable for variable in self.variables if variable.sort is sort]
        if sort in (EXACT, WEIGHT) or (sort is SMALL and not self.b.risky) or (own and self.b.chance(0.85)):
            return own
        return [variable for variable in self.variables if variable.sort.type == sort.type]

    def leaf(self, sort: Sort) -> str:
        fitting = self.fitting(sort)
        return self.b.pick(*fitting).name if fitting and self.b.chance(0.9) else self.b.constant(sort)

    def expression(self, sort: Sort, depth: int = 2) -> str:
        """May add guards to the body."""
        b = self.b
        if depth == 0:
            return self.leaf(sort)
        if sort is SMALL and b.chance(0.2):
            return self.guarded()
        like = ANY_VALUE_OF.get(sort.type, sort) if sort is b.vertex or sort not in SAFE_FORMS else sort
        choices = PATTERNS.get(sort.type) or SAFE_FORMS[like]
        if b.risky and like in RISKY_FORMS and b.chance(0.4):
            choices = RISKY_FORMS[like]
        present = {variable.sort.type for variable in self.variables}
        template, operands = b.pick(*([form for form in choices if form[1][0].type in present] or choices))
        return template.format(*(self.expression(operand, b.random.randrange(depth)) for operand in operands))

    def guarded(self) -> str:
        """A small number from an operation that would fail, were it not for other literals."""
        b = self.b
        divisors, huge = self.fitting(SMALL), self.fitting(HUGE)
        if huge and (not divisors or b.chance(0.3)):
            x = b.pick(*huge).name
            self.literals += [f"{x} < 1000", f"-1000 < {x}"]
            return b.pick(f"({x} * {x})", f"({x} + {x})", f"({x} - 2)", f"(-{x})")
        if not divisors:
            return self.leaf(SMALL)
        x = b.pick(*divisors).name
        self.literals.append(b.pick(f"{x} != 0", f"{x} > 0", f"abs({x}) >= 1") if b.chance(0.6)
                             else self.nonzero_by_atom(x))
        return f"({self.leaf(SMALL)} {b.pick('/', '%')} {x})"

    def nonzero_by_atom(self, name: str) -> str:
        b = self.b
        if b.chance(0.5):
            zero = b.declare("zero", [SMALL])
            b.rule(zero("0"))
            return "!" + zero(name)
        nonzero = b.declare("nonzero", [SMALL])
        b.rule(nonzero("n"), existing(b, SMALL)("n"), "n != 0")
        return nonzero(name)

    def head_term(self, sort: Sort, finite: bool) -> str:
        """With `finite`, its values come from a finite set however often the rule feeds itself."""
        b = self.b
        if not finite:
            return self.expression(sort) if b.chance(0.06 if sort is b.vertex else 0.3) else self.leaf(sort)
        if sort is SMALL and b.chance(0.4):
            return f"{self.expression(sort)} % {b.pick(2, 3, 5)}"
        plain = [variable for variable in self.fitting(sort) if not variable.computed]
        return b.pick(*plain).name if plain and b.chance(0.95) else b.constant(sort)
