"""`keep sum`, `keep N`, missing values, columns by name and the functions on text."""
from tests.random.bodies import narrowing, random_body, random_rule
from tests.random.builder import Builder, Relation
from tests.random.case import ROUNDED
from tests.random.data import existing, graph, random_rows
from tests.random.recursion import sources
from tests.random.sorts import EXACT, SMALL, SYMBOL, UNSIGNED, WEIGHT, WILD, Sort, Value, symbols
from tests.random.strata import consume

WORDS = symbols(["a", "Ab", "ab", " ab ", "a;b;a", ";", "x1-22", "b@c.d", "2026-03-01T12:30:00"])
MISSING = Value("nil", "")


def give_distinct_rows(b: Builder, relation: Relation, rows: list[list[Value]]) -> None:
    """A session types each row once, so none is repeated."""
    rows = list({tuple(row): row for row in rows}.values())
    facts = b.pick(0, 2, 50)
    for row in rows[:facts]:
        b.rule(relation(*(value.literal for value in row)))
    if rows[facts:]:
        lines = ("\t".join(row[column].field for column in relation.layout) for row in rows[facts:])
        b.case.inputs[relation.name] = list(lines)
        b.say(f".input {relation.name}")


def several(b: Builder) -> str:
    """The word between `keep` and the columns."""
    count = str(b.pick(2, 2, 3, 5))
    if b.chance(0.2):
        name = b.name("count")
        b.say(f".param {name}: number = {b.pick(0, 1, 2, 3)}")
        count = f"${name}"
    return f"{count} {b.pick('min', 'max')}"


def totals(b: Builder) -> None:
    key = random_body(b).some_sorts(b.pick(0, 1, 1, 2))
    summed = [b.pick(SMALL, SMALL, WEIGHT, EXACT, UNSIGNED) for _ in range(b.pick(1, 1, 2))]
    relation = b.declare_keep("total", key, summed, "sum")
    for _ in range(b.pick(1, 1, 2, 3)):
        random_rule(b, relation)
    if b.chance(0.3) and set(key) <= {b.vertex, SMALL}:
        give_distinct_rows(b, relation, random_rows(b, relation.sorts, 2))
    consume(b, relation)


def best_few(b: Builder) -> None:
    rows = b.pick(*b.readable)
    if rows.sorts:
        keys = b.random.randrange(len(rows.sorts))
        relation = b.declare_keep("best", rows.sorts[:keys], rows.sorts[keys:], several(b))
        random_rule(b, relation, rows)
        if b.chance(0.3):
            random_rule(b, relation)
        consume(b, relation)


def best_walks(b: Builder) -> None:
    """The few best costs of each vertex, perhaps with other relations in the recursion."""
    best = b.declare_keep("walk", [b.vertex], [SMALL] + [b.vertex] * b.pick(0, 0, 1), several(b))
    more = len(best.sorts) - 2
    b.rule(best("x", b.constant(SMALL), *["x"] * more), sources(b, "x"))
    source = best("x", "c", *["_"] * more)
    group = [best]
    if b.chance(0.35):
        middle = b.declare("middle", [b.vertex, SMALL], b.pick("", "keep min(c1)", f"keep {several(b)}(c1)"))
        b.rule(middle("x", "c"), source)
        source = middle("x", "c")
        group.append(middle)
    cost = b.pick("c + w", "c + w", "c - 1", "w - c", "(c + w) % 7")
    second = [best("y", "d", *["_"] * more), f"d {b.pick('<', '!=', '>=')} c"] * b.chance(0.15)
    b.rule(best("y", cost, *["x"] * more), source, graph(b, SMALL)("x", "y", "w"), f"abs({cost}) < 25", *second,
           *narrowing(b, x=b.vertex, c=SMALL))
    for relation in group:
        consume(b, relation)


def roll_up(b: Builder) -> None:
    """Sums of integers along edges that lead forwards, with and without totals in tests and keys."""
    carried = [b.vertex] * (not b.wide and b.chance(0.3))
    s = ["s"] * len(carried)
    counts = b.chance(0.25)
    total = b.declare_keep("rolled", [*carried, b.vertex], [SMALL] + [b.pick(SMALL, UNSIGNED)] * counts, "sum")
    b.rule(total(*["x"] * len(s), "x", b.constant(SMALL), *["1"] * counts), sources(b, "x"))
    if b.chance(0.2):
        give_distinct_rows(b, total, random_rows(b, total.sorts, 0.3))
    source = total(*s, "x", "c", *["n"] * counts)
    group = [total]
    if b.chance(0.35):
        qualifier = b.pick("keep sum(c0)", "keep sum(c0)", "", "keep max(c0)", "keep 2 min(c0)")
        middle = b.declare("middle", [SMALL, *carried, b.vertex, *[total.sorts[-1]] * counts], qualifier)
        b.rule(middle("c", *s, "x", *["n"] * counts), source)
        source = middle("c", *s, "x", *["n"] * counts)
        group.append(middle)
    for _ in range(b.pick(1, 1, 2)):
        value, *more = b.pick(["c"], ["c"], ["c * w"], ["c + w"], ["w - c"], ["c * w / 3"], ["-(c - 1) * w"], ["1"],
                              ["m", "m = c * 2 + k", "k = range(0, 2)"], ["c % 5"], ["min(c, w)"], ["w", "c > 1"],
                              ["c * d", "z < y", graph(b)("z", "y"), total(*s, "z", "d", *["_"] * counts)])
        b.rule(total(*s, "y", value, *[b.pick("n", "n + 1")] * counts), source, graph(b, SMALL)("x", "y", "w"),
               "x < y", *more, *narrowing(b, x=b.vertex, y=b.vertex))
    for relation in group:
        consume(b, relation)


def damped_cycles(b: Builder) -> None:
    """Floats that go around cycles, and lose enough on the way to settle."""
    edge = graph(b)
    mass = b.declare_keep(ROUNDED, [b.vertex], [WILD], "sum")
    b.rule(mass("x", b.pick("1.0", "0.3")), sources(b, "x"))
    value = b.pick("m * 0.5 / d", "m / d / 3.0", "(m + 1.0) / d * 0.4", "0.7 * m / d", "min(m, 1.0) / d / 2.0",
                   "(0.2 - m / 100.0) / d")
    b.rule(mass("y", value), mass("x", "m"), edge("x", "y"), f"d = to_float(count : {edge('x', '_')})")
    b.say(f".output {mass.name}")


def control(b: Builder) -> None:
    """A plain relation that depends on a total, and feeds it."""
    owns = graph(b, WEIGHT)
    votes = b.declare_keep("votes", [b.vertex, b.vertex], [WEIGHT], "sum")
    controls = b.declare("controls", [b.vertex, b.vertex])
    b.rule(votes("x", "y", "w"), owns("x", "y", "w"))
    b.rule(votes("x", "z", "w"), controls("x", "y"), owns("y", "z", "w"), "x != y")
    b.rule(controls("x", "y"), votes("x", "y", "w"), f"w > {b.pick(1, 4, 40)}")
    consume(b, votes)
    consume(b, controls)


def by_name(b: Builder, relation: Relation, *terms: str, omitted: str = "_") -> str:
    named = [f"c{column}: {term}" for column, term in enumerate(terms) if term != omitted]
    return f"{relation.name}({', '.join(b.shuffled(named))})" if named and b.chance(0.5) else relation(*terms)


def missing_values(b: Builder) -> None:
    sort: Sort = b.pick(SMALL, WORDS, EXACT, UNSIGNED)
    table = b.declare("table", [b.vertex, sort, sort], "optional(c1, c2)")
    rows = random_rows(b, table.sorts, 1)[:60]
    give_distinct_rows(b, table, [[row[0], *(b.pick(value, value, MISSING) for value in row[1:])] for row in rows])
    for _ in range(b.pick(1, 2, 3)):
        result = b.declare("sparse", table.sorts, "optional(c1, c2) " + b.pick("", "", "keep min(c1, c2)"))
        row = by_name(b, table, "x", "p", b.pick("_", "_", "nil", "p", b.constant(sort)))
        head, *body = b.pick(
            ["x p nil", row], ["x q p", table("x", "p", "q")], ["x p q", row, by_name(b, table, "_", "q", "p")],
            ["x p p", row, "!" + by_name(b, table, "_", "_", "p")], ["x p nil", row, f"p >= {b.constant(sort)}"],
            ["x m p", row, f"m = max q : {table('_', 'p', 'q')}"],
            ["y p nil", result("x", "p", "_"), graph(b)("x", "y")])
        b.rule(result("x", "p", "q"), table("x", "p", "q"), "!" + table("x", "q", "nil"))
        b.rule(by_name(b, result, *head.split(), omitted="nil"), *body)
        b.show(result)
    present = b.declare("present", [b.vertex, SMALL])
    b.rule(present("x", "n"), table("x", "_", "_"), f"n = count : {by_name(b, table, 'x', '_', 'q')}")
    consume(b, present)


def texts(b: Builder) -> None:
    words = existing(b, WORDS, SMALL)
    value = "t"
    for _ in range(b.pick(1, 1, 2, 3)):
        pattern = b.pick("[^0-9]", "a|ab", "(a);?", "b*", "(?:x|b)(.+?)[-.]", "^.", "([0-9]+)$", " +")
        value = b.pick("lower({})", "upper({})", "trim({})", f'replace("{pattern}", "{b.pick("", "$1", "-")}", {{}})',
                       f'extract("{pattern}", {{}})', 'split({}, "{}")'.format("{}", b.pick(";", "", "b", "22")),
                       'cat({}, format_time("%F %T", to_time("2026-03-01T12:30:00") + n * 5000000))',
                       "cat({}, to_string(round(to_float(n) / 8.0, n % 3)))").format(value)
    result = b.declare("text", [SYMBOL, SMALL], b.pick("", "keep sum(c1)"))
    b.rule(result(value, "n"), words("t", "n"))
    consume(b, result)
