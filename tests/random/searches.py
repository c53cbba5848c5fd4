"""Joins and aggregates that search sorted rows or use computed keys, on tables long enough for summaries."""
from dataclasses import dataclass

from tests.random.builder import Builder, Relation
from tests.random.sorts import (EXACT, HUGE, SMALL, SYMBOL, UNSIGNED, WILD, Sort, floats, numbers, records, symbols,
                                unsigneds)

ORDERS = ("<", "<=", ">", ">=")
GROUP = numbers([0, 0, 0, 1])
TIME = numbers(range(-40, 60))
ANY_OF = {"number": HUGE, "unsigned": UNSIGNED, "float": WILD, "symbol": SYMBOL}
LINES = {
    TIME: 5,
    Sort("number", TIME.values + HUGE.values[-3:]): 0.7,
    unsigneds([*range(70), 2**63, 2**64 - 1]): 1.5,
    floats(quarter / 4 for quarter in range(-30, 50)): 1.5,
    Sort("float", EXACT.values * 8 + WILD.values): 1,
    symbols(f"{letter}{number}" for letter in "ab" for number in range(40)): 2.5,
}
# `{x}` is a variable of the atom, and `{y}` one that is known.
OF_ONE = {
    "number": ["{x} + 3", "5 - {x}", "-{x}", "{x} * 2", "{x} / 7", "{x} / -3", "{x} % 5", "abs({x})", "100 / {x}",
               "{x} bshr 2", "min({x}, 9)", "{x} band 6"],
    "unsigned": ["{x} + 3u", "{x} - 4u", "{x} / 5u", "{x} % 4u", "{x} * 2u"],
    "float": ["{x} + 1.5", "2.0 - {x}", "floor({x})", "{x} * -2.0", "{x} / 0.0", "sqrt({x})", "max({x}, 1.0)"],
    "symbol": ["substr({x}, 0, 2)", "substr({x}, 1, 1)", 'cat({x}, "1")', 'max({x}, "b")'],
}
STEPS = {"number": [", 3", ", -2", ", 0"], "float": [", 0.75", ", -0.5", ", 0.0", ", 2.1"]}
OF_TWO = ["{x} - {y}", "{y} - {x}", "{x} + {y}", "abs({x} - {y})", "{y} - ({x} + {y})"]


@dataclass(frozen=True)
class Table:
    """Rows of a group and two values."""
    relation: Relation
    line: Sort


def table(b: Builder, line: Sort) -> Table:
    relation = b.declare("in", [GROUP, line, line])
    rows = [[b.pick(*sort.values) for sort in relation.sorts] for _ in range(b.pick(3, 45, 70, 90))]
    b.case.inputs[relation.name] = ["\t".join(row[column].field for column in relation.layout) for row in rows]
    b.say(f".input {relation.name}")
    kind = b.weighted({"given": 6, "computed": 2, "kept": 1})
    if kind == "given":
        return Table(relation, line)
    derived = (b.declare_keep("best", [GROUP, line], [line], "min") if kind == "kept"
               else b.declare("made", relation.sorts))
    same = 'cat("", {})' if line.type == "symbol" else f"{{}} + {zero(line)}"
    b.rule(derived("g", same.format("x"), same.format("y")), relation("g", "x", "y"))
    return Table(derived, line)


def zero(line: Sort) -> str:
    return {"number": "0", "unsigned": "0u", "float": "0.0"}[line.type]


def computed(b: Builder, line: Sort, variable: str, chance: float) -> str:
    return b.pick(*OF_ONE[line.type]).format(x=variable) if b.chance(chance) else variable


def condition(b: Builder, line: Sort, own: tuple[str, str], known: tuple[str, str]) -> str:
    x, y = b.pick(own[0], *own), b.pick(*known)
    kind = b.weighted({"order": 10, "equal": 3, "differs": 1, "overlap": 0.7, "local": 1,
                       "mixed": 0 if line.type == "symbol" else 4, "range": 1 if line.type in STEPS else 0})
    if kind == "mixed":
        return f"{b.pick(*OF_TWO).format(x=x, y=y)} {b.pick('=', *ORDERS)} {b.pick(*line.values[38:48]).literal}"
    if kind == "range":
        return f"{x} = range({y} % 50, {b.pick(-9, 30)}{b.pick('', '', *STEPS[line.type])})"
    if kind == "overlap":
        return f"max({own[0]}, {known[0]}) {b.pick(*ORDERS)} min({own[1]}, {known[1]})"
    if kind == "local":
        return f"{x} {b.pick('!=', '!=', *ORDERS)} {b.pick(own[1], *(value.literal for value in line.values[39:42]))}"
    sign = {"order": b.pick(*ORDERS), "equal": "=", "differs": "!="}[kind]
    chance = 0.9 if kind == "equal" else 0.2
    return f" {sign} ".join(b.shuffled([computed(b, line, x, chance), computed(b, line, y, chance)]))


def reduction(b: Builder, line: Sort) -> tuple[str, Sort]:
    value = b.pick("u", "v")
    if b.chance(0.25):
        return "count", SMALL
    is_summable = line.type != "symbol" and len(line.values) != len(EXACT.values) * 8 + len(WILD.values)
    if is_summable and b.chance(0.45):
        if line is TIME and b.chance(0.2):
            return f"mean {value}", WILD
        return f"sum ({computed(b, line, value, 0.3 * (line.type != 'float'))})", ANY_OF[line.type]
    if line.type != "symbol" and b.chance(0.3):
        value = b.pick(*OF_TWO).format(x=value, y="x")
    return f"{b.pick('min', 'max')} ({computed(b, line, f'({value})', 0.2)})", ANY_OF[line.type]


def searched_join(b: Builder) -> None:
    line = b.weighted(LINES)
    left = table(b, line)
    right = left if b.chance(0.4) else table(b, line)
    for _ in range(b.pick(1, 2, 3)):
        outer = left.relation("g", "x", "y")
        inner = [right.relation(b.pick("g", "g", "h", "0"), "u", "v")]
        inner += [condition(b, line, ("u", "v"), ("x", "y")) for _ in range(b.pick(0, 1, 1, 1, 2, 2, 2, 3, 4))]
        if b.chance(0.15):
            inner.append(b.pick(left.relation("_f", "v", "_w"), "!" + left.relation("_", "u", "_")))
        kind = b.weighted({"aggregate": 6, "pairs": 2, "any": 1, "kept": 2.5, "recursion": 1})
        if kind == "aggregate":
            operation, sort = reduction(b, line)
            result = b.declare("fold", [GROUP, line, line, sort])
            b.rule(result("g", "x", "y", "n"), outer, f"n = {operation} : {{ {', '.join(b.shuffled(inner))} }}")
        elif kind == "kept":
            kept = [computed(b, line, value, 0.2) for value in b.shuffled("uuvvy")[:b.pick(1, 1, 2)]]
            result = b.declare_keep("best", [line], [ANY_OF[line.type]] * len(kept), b.pick("min", "max"))
            b.rule(result("x", *kept), outer, *inner)
        elif kind == "recursion":
            result = b.declare("grown", left.relation.sorts)
            b.rule(result("g", "x", "y"), outer, f"x >= {b.pick(*line.values[60:70]).literal}")
            if b.chance(0.5):
                inner[0] = result("_", "u", "v")
                b.rule(result("g", "y", "u"), result("g", "x", "y"), left.relation("_", "y", "u"), *inner)
            else:
                b.rule(result("g", "u", "v"), result("g", "x", "y"), *inner)
        else:
            result = b.declare("near", [line, line])
            b.rule(result("x", "y" if kind == "any" else "u"), outer, *inner)
        b.show(result)


def field_join(b: Builder) -> None:
    pair = records("Pair", ["nil", *(f'[{number}, "{text}"]' for number in range(-2, 12) for text in "abc")])
    left, right = b.declare("in", [GROUP, pair]), b.declare("in", [GROUP, pair])
    for relation in (left, right):
        for _ in range(b.pick(2, 10, 30)):
            b.rule(relation(b.constant(GROUP), b.pick(*pair.values).literal))
    other = right(b.pick("g", "h"), b.pick("[k, t]", "[k + 1, t]", "[m, t]"))
    joined = [other, "m > k"] if "[m" in other else [other]
    kind = b.pick("join", "count", "recursion")
    result = b.declare("field", [GROUP, SMALL if kind == "count" else pair])
    if kind == "count":
        b.rule(result("k", "n"), left("g", "[k, _]"), f"n = count : {{ {', '.join(joined)} }}")
    elif kind == "join":
        b.rule(result("g", "[k, cat(s, t)]"), left("g", "[k, s]"), *joined)
    else:
        b.rule(result("g", "p"), left("g", "p"))
        b.rule(result("g", "[k - 1, t]"), result("g", "[k, _]"), b.pick(result, right)("_", "[j, t]"), "j % 4 = k % 4",
               "k > -6")
    b.show(result)


def cycle_at_a_hub(b: Builder) -> None:
    """The edges are computed, so that their columns have no ids."""
    last = b.pick(60, 250, 250)
    edge = b.declare("hub", [TIME, TIME, GROUP])
    for ends in (("0", "i"), ("i", "0"), ("i", f"(i * {b.pick(1, 3)} + 1) % {last}")):
        b.rule(edge(*ends, b.pick("0", "i % 2")), f"i = range(1, {last})")
    label = b.pick("_", "l", "0")
    closing = [edge("y", "z", label), edge("z", "x", b.pick("_", label))]
    result = b.declare("cycle", [TIME, TIME, TIME])
    if b.chance(0.5):
        b.rule(result("x", "y", "z"), edge("x", "y", "_"), *closing)
    else:
        total = f"{b.pick('count', 'max z')} : {{ {', '.join(closing)} }}"
        b.rule(result("x", "y", "n"), edge("x", "y", "_"), f"n = {total}")
    b.show(result)
