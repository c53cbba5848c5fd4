"""The kinds of column that programs are generated with. A sort is a type and the values drawn for it."""
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random

LEAST, GREATEST = -2**63, 2**63 - 1


@dataclass(frozen=True)
class Value:
    literal: str  # In a program.
    field: str  # In a file.


@dataclass(frozen=True, eq=False)
class Sort:
    type: str
    values: list[Value]


def numbers(values: Iterable[int]) -> Sort:
    return Sort("number", [Value(str(value), str(value)) for value in values])


def unsigneds(values: Iterable[int]) -> Sort:
    return Sort("unsigned", [Value(f"{value}u", str(value)) for value in values])


def floats(values: Iterable[float]) -> Sort:
    unwritable = {"inf": "(1.0 / 0.0)", "-inf": "(-1.0 / 0.0)", "nan": "(0.0 / 0.0)"}
    return Sort("float", [Value(unwritable.get(text, text), text) for text in map(repr, values)])


def symbols(values: Iterable[str]) -> Sort:
    return Sort("symbol", [Value('"' + value.replace('"', '\\"') + '"', value) for value in values])


def records(type_name: str, literals: Iterable[str]) -> Sort:
    return Sort(type_name, [Value(literal, literal.replace('"', "")) for literal in literals])


TYPES = {
    "Pair": ".type Pair = [n: number, s: symbol]",
    "List": ".type List = [head: number, tail: List]",
    "Shape": ".type Shape = Dot {} | Box {w: number, h: number} | Tag {name: symbol, inner: Shape}",
}

SMALL = numbers([0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 12, -1, -2, -5])
WEIGHT = numbers([0, 1, 1, 2, 3, 5, 9, 40, 1000])
HUGE = numbers([0, 1, -1, 3, 2**31 - 1, 2**31, 2**32 - 1, 2**32, -2**31 - 1, 2**53 + 1, 2**62, LEAST, GREATEST])
UNSIGNED = unsigneds([0, 1, 1, 2, 3, 5, 8, 2**32, 2**63, 2**64 - 1])
# Quarters: any sum of them is exact, and so the same in any order.
EXACT = floats([0.0, 0.25, 0.5, 1.0, 1.0, 1.5, 2.0, 3.75, 10.0, -0.5, -2.0])
WILD = floats([0.0, -0.0, 0.1, 1.0, -1.5, 2.0, 1e-300, 1e300, 5e-324, *map(float, ["inf", "-inf", "nan"])])
SYMBOL = symbols(["a", "a", "b", "ab", "Z", "", "a b", "é", "10", "9", 'say "hi"',
                  "a long shared prefix 1", "a long shared prefix 2"])
PAIR = records("Pair", ["nil", '[0, "a"]', '[1, "a"]', '[1, "b"]', '[-2, "ab"]', '[12, "Z"]'])
LIST = records("List", ["nil", "[1, nil]", "[2, nil]", "[1, [2, nil]]", "[-1, [0, [3, nil]]]"])
SHAPE = records("Shape", ["$Dot", "$Box(1, 2)", "$Box(2, 1)", "$Box(0, 0)", '$Tag("a", $Dot)',
                          '$Tag("b", $Box(1, 2))', '$Tag("a", $Tag("b", $Dot))'])

# How each record sort is taken apart or built.
PATTERNS: dict[str, list[tuple[str, list[Sort]]]] = {
    "Pair": [("[{}, {}]", [SMALL, SYMBOL])],
    "List": [("[{}, {}]", [SMALL, LIST])],
    "Shape": [("$Box({}, {})", [SMALL, SMALL]), ("$Tag({}, {})", [SYMBOL, SHAPE])],
}

PAYLOADS = {SMALL: 10, WEIGHT: 2, HUGE: 2, UNSIGNED: 2, EXACT: 3, WILD: 2, SYMBOL: 4, PAIR: 1, LIST: 1, SHAPE: 1}


def literal(type_name: str, field: str) -> str:
    """A field of a file, as a program says it. The symbols within a record must be single words."""
    if type_name.endswith("?"):
        return literal(type_name[:-1], field) if field else "nil"
    if type_name in TYPES:
        return re.sub(r"(?<![$\w])(?!nil\b)[A-Za-z]\w*", r'"\g<0>"', field)
    if type_name == "float":
        return floats([float(field)]).values[0].literal
    if type_name == "symbol":
        return symbols([field]).values[0].literal
    return field + "u" * (type_name == "unsigned")


def vertex_sort(random: Random, count: int) -> Sort:
    """`count` distinct ids, of the kinds that a dictionary or a directly indexed array treats differently."""
    def sparse(low: int, high: int, *extremes: int) -> list[int]:
        ids = dict.fromkeys(random.sample(extremes, min(count, len(extremes))))
        while len(ids) < count:
            ids[random.randint(low, high)] = None
        return list(ids)

    start = random.choice([1, -count // 2, 2**31 - 2, 2**32 - 3, GREATEST - count + 1, LEAST])
    makers: list[tuple[int, Callable[[], Sort]]] = [
        (6, lambda: numbers(range(count))),
        (2, lambda: numbers(range(start, start + count))),
        (2, lambda: numbers(sparse(0, 10 * count))),
        (2, lambda: numbers(sparse(LEAST, GREATEST))),
        (2, lambda: numbers(sparse(-count, count, LEAST, GREATEST, 0, -1, 2**32 - 1, 2**32))),
        (1, lambda: unsigneds(sparse(0, 3 * count, 0, 2**63, 2**64 - 1))),
        (4, lambda: symbols(f"v{number}" for number in range(count))),
        (1, lambda: symbols(f"http://example.org/é/{number}" for number in sparse(0, 10**6))),
        (1, lambda: floats((number - 3) / 4 for number in range(count))),
        (1, lambda: records("Pair", (f'[{number // 2}, "{"ab"[number % 2]}"]' for number in range(count)))),
    ]
    sort = random.choices([make for _, make in makers], [weight for weight, _ in makers])[0]()
    if random.random() < 0.6:
        random.shuffle(sort.values)
    return sort
