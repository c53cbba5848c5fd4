"""Relations that pair rows by an inequality, their readers, and rules that ask for nothing between two values."""
from tests.random.builder import Builder, Relation
from tests.random.searches import GROUP, LINES, ORDERS, TIME
from tests.random.sorts import SMALL, WILD, Sort


def short_table(b: Builder, line: Sort) -> Relation:
    """Rows of a group and two values. In some tables the first value determines the rest."""
    relation = b.declare("row", [GROUP, line, line])
    firsts = b.shuffled(line.values)[:b.pick(0, 1, 5, 12, 12)]
    for first in firsts + firsts[:b.pick(0, 0, 1, 5)]:
        b.rule(relation(b.constant(GROUP), first.literal, b.pick(*firsts).literal))
    return relation


def order(b: Builder, left: str, right: str) -> str:
    return f" {b.pick(*ORDERS)} ".join(b.shuffled([left, right]))


def pairing(b: Builder, line: Sort, left: Relation, right: Relation) -> Relation:
    pairs = b.declare("pairs", [GROUP, line, line])
    key = b.pick("g", "g", "_", "h", "0")
    plain = [left("g", "x", "_"), right(key, "y", "_")]
    body = b.pick([*plain, order(b, "x", "y")], [*plain, "x != y"],
                  [left("g", "x", "p"), right(key, "y", "q"), order(b, "p", "q")],
                  [*plain, right(b.pick("g", "_"), "z", "_"), order(b, "x", "z"), order(b, "z", "y")])
    extra = b.pick(left("g", "_", "x"), "!" + right("_", "_", "y"), order(b, "x", b.constant(line)), order(b, "x", "y"))
    b.rule(pairs("g", "x", "y"), *body, *[extra] * b.pick(0, 0, 1))
    return pairs


def read_pairs(b: Builder, line: Sort, rows: Relation, pairs: Relation) -> None:
    outer = rows("g", "x", "y")
    key, near = b.pick("g", "g", "_", "0"), b.pick("x", "x", "x", "y", "_", b.constant(line))
    kind = b.pick("atom", "negation", "fold", "fold")
    if kind != "fold":
        result = b.declare("read", [line, line])
        ends = b.shuffled([near, b.pick("x", "y", "_", "_")])
        b.rule(result("x", "y"), outer, "!" * (kind == "negation") + pairs(key, *ends))
        b.show(result)
        return
    folds = [("count", SMALL), ("count", SMALL), ("min u", line), ("max u", line)]
    operation, sort = b.pick(*folds, *[("sum u", SMALL), ("mean u", WILD)] * (line is TIME))
    if operation != "count":
        key, near = key.replace("_", "_k"), near.replace("_", "_n")
    inner = b.pick(*[[pairs(key, *b.shuffled([near, "u"]))]] * 3, [pairs(key, near, "u"), rows("g", "u", "_w")],
                   [pairs("g", "x", "u"), pairs("g", "u", "y")], [rows("g", "u", "w"), "!" + pairs("g", "w", "x")])
    result = b.declare("fold", [line, sort])
    b.rule(result("x", "n"), outer, f"n = {operation} : {{ {', '.join(inner)} }}",
           *["n = 0"] * (sort is SMALL and b.chance(0.3)))
    b.show(result)


def nothing_between(b: Builder, line: Sort, left: Relation, right: Relation) -> None:
    key = b.pick("g", "g", "h")
    outer = [left("g", "x", "p"), right(key, "y", "q"), *[order(b, "x", "y")] * b.pick(0, 1, 1)]
    inner = [b.pick(left, right)(b.pick("g", "g", key, "_"), "u", "v"), order(b, "u", "x"),
             order(b, b.pick("u", "u", "v"), "y")]
    inner += [order(b, "v", b.pick("p", "q", "y", "u"))] * b.pick(0, 0, 0, 1)
    result = b.declare("next", [line, line])
    if b.chance(0.6):
        b.rule(result("x", "y"), *outer, f"{b.pick(0, 0, 0, 0, 1)} = count : {{ {', '.join(b.shuffled(inner))} }}")
    else:
        between = b.declare("between", [GROUP, line, line])
        b.rule(between("g", "x", "y"), *outer[:2], *inner)
        b.rule(result("x", "y"), *outer, "!" + between("g", "x", "y"))
    b.show(result)


def paired_rows(b: Builder) -> None:
    line = b.weighted(LINES)
    left = short_table(b, line)
    right = left if b.chance(0.5) else short_table(b, line)
    if b.chance(0.6):
        nothing_between(b, line, left, right)
    pairs = pairing(b, line, left, right)
    if b.chance(0.2):
        steps, pairs = pairs, b.declare("pairs", pairs.sorts)
        b.rule(pairs("g", "x", "y"), steps("g", "x", "z"), steps("g", "z", "y"))
    for _ in range(b.pick(1, 1, 2, 3)):
        read_pairs(b, line, b.pick(left, right), pairs)
