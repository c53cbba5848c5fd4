"""Relations that are derived without recursion."""
import itertools

from tests.random.bodies import Body, aggregate_text, narrowing, random_body, random_rule
from tests.random.builder import Builder, Relation
from tests.random.case import ROUNDED
from tests.random.data import fill, graph
from tests.random.expressions import ANY_VALUE_OF
from tests.random.sorts import EXACT, SMALL, WEIGHT, WILD, Sort


def declare_any(b: Builder, prefix: str, sorts: list[Sort], keep: float) -> Relation:
    if not sorts or not b.chance(keep):
        return b.declare(prefix, sorts)
    key = len(sorts) - b.pick(1, 1, min(2, len(sorts)), len(sorts))
    return b.declare_keep(prefix, sorts[:key], sorts[key:], b.pick("min", "max"))


def derived(b: Builder, *required: Relation, prefix: str = "r") -> Relation:
    body = random_body(b, *required)
    heads = [declare_any(b, prefix, body.some_sorts(b.pick(0, 1, 1, 2, 2, 2, 3, 3, 4, 5)), keep=0.15)
             for _ in range(2 if b.chance(0.1) else 1)]
    text = ", ".join(body.head(head) for head in heads)
    b.rule(text, *body.literals)
    for _ in range(b.pick(0, 0, 0, 1, 2)):
        random_rule(b, heads[0])
    return heads[0]


def plain(b: Builder) -> None:
    relation = derived(b)
    if b.chance(0.1):
        fill(b, relation, 0.5)
    b.publish(relation)


def copy(b: Builder) -> None:
    """The same rows under another name, perhaps with the columns in another order or together with others."""
    source = b.pick(*b.readable)
    target = declare_any(b, "copy", list(source.sorts), keep=0.15)
    names = [f"x{column}" for column in range(len(source.sorts))]
    for relation in b.readable:
        if relation is source or (relation.sorts == source.sorts and b.chance(0.3)):
            b.rule(target(*names), relation(*names))
    b.publish(target, shown=0.5)


def computed_graph(b: Builder) -> Relation:
    """Edges between vertices that no input need have."""
    moved = {"number": "{} / 2", "unsigned": "{} / 2u", "symbol": 'cat({}, "a")'}.get(b.vertex.type, "{}")
    source, edge = graph(b), b.declare("computed", [b.vertex, b.vertex])
    b.rule(edge(moved.format("x"), b.pick("y", moved.format("y"))), source("x", "y"), *narrowing(b, x=b.vertex))
    if b.chance(0.5):
        b.rule(edge("x", moved.format("z")), source("x", "y"), graph(b)("y", "z"))
    b.publish(edge, shown=0.2)
    return edge


def cyclic_join(b: Builder) -> None:
    names = "abcd"[:b.pick(3, 3, 3, 4)]
    pairs = list(zip(names, names[1:] + names[0]))
    if len(names) == 4:
        pairs += [("a", "c"), ("b", "d")][:b.pick(0, 1, 2)]
    edge = graph(b)
    if b.chance(0.6):
        source, edge = edge, b.declare("link", [b.vertex, b.vertex])
        if b.vertex.type in ANY_VALUE_OF and b.chance(0.5):
            b.rule(edge("min(x, y)", "max(x, y)"), source("x", "y"), "x != y")
        else:
            b.rule(edge("x", "y"), f"({source('x', 'y')} ; {source('y', 'x')})")
    body = [(edge if b.chance(0.85) else graph(b))(*(sorted(pair) if b.chance(0.8) else pair)) for pair in pairs]
    tests = ("<", "<", "<=", "!=") if b.vertex.type in ANY_VALUE_OF else ("!=",)
    body += [f"{x} {b.pick(*tests)} {y}" for x, y in itertools.combinations(names, 2) if b.chance(0.15)]
    body += narrowing(b, a=b.vertex, c=b.vertex)
    shown = names[:b.random.randint(0, len(names))]
    if b.chance(0.5):
        result = b.declare("cycle", [b.vertex] * len(shown))
        b.rule(result(*shown), *body)
    else:
        shown = shown[:b.pick(0, 1, 2)]
        result = b.declare("cycles", [*[b.vertex] * len(shown), SMALL])
        outer = [edge(*(shown + "_")[:2])] if shown else []
        b.rule(result(*shown, "n"), *outer, f"n = count : {{ {', '.join(b.shuffled(body))} }}")
    b.publish(result, shown=1)


def inequality_join(b: Builder) -> None:
    ordered = [(relation, column) for relation in b.readable for column, sort in enumerate(relation.sorts)
               if sort.type in ANY_VALUE_OF and not (b.large and b.vertex in relation.sorts)]
    if not ordered:
        return
    left, column = b.pick(*ordered)
    sort = left.sorts[column]
    right, other = b.pick(*(each for each in ordered if each[0].sorts[each[1]].type == sort.type))
    low, high = one_column(left, column, "x"), one_column(right, other, "y")
    tests = [f"x {b.pick('<', '<=', '>', '>=')} y"]
    if b.chance(0.4):
        tests.append(f"y {b.pick('<', '>=')} {b.constant(sort)}")
    if b.chance(0.5):
        result = b.declare("band", [sort, ANY_VALUE_OF[sort.type]])
        b.rule(result("x", "y"), low, high, *tests)
    else:
        operation, kind = b.pick(("count", SMALL), ("min y", ANY_VALUE_OF[sort.type]),
                                 ("max y", ANY_VALUE_OF[sort.type]))
        result = b.declare("rank", [sort, kind])
        b.rule(result("x", "n"), low, f"n = {operation} : {{ {', '.join([high, *tests])} }}")
    b.publish(result, shown=1)


def one_column(relation: Relation, column: int, term: str) -> str:
    return relation(*(term if position == column else "_" for position in range(len(relation.sorts))))


def rounded_sum(b: Builder) -> None:
    weighted = graph(b, EXACT)
    result = b.declare(ROUNDED, [b.vertex, WILD])
    total = f"{b.pick('sum', 'mean')} (1.0 / (abs(w) + 3.0)) : {weighted('_', 'y', 'w')}"
    b.rule(result("y", "t"), weighted(*b.shuffled("y_"), "_"), f"t = {total}")
    b.say(f".output {result.name}")


def summary(b: Builder, relation: Relation) -> None:
    """Groups a relation by one column or none, and aggregates the rest."""
    key = [b.pick(0, 0, b.random.randrange(len(relation.sorts)))][:b.pick(0, 1, 1, 1)]
    key_sorts = [relation.sorts[column] for column in key]
    keys = [each for each in b.readable if list(each.sorts) == key_sorts]
    body = [b.pick(*keys)("k") if keys and b.chance(0.6) else one_column(relation, key[0], "k")] if key else []
    results: dict[str, Sort] = {}
    for name in "mn"[:b.pick(1, 1, 2)]:
        inner = Body(b)
        column = b.pick(-1, b.random.randrange(len(relation.sorts))) % len(relation.sorts)
        terms = ["_"] * len(relation.sorts)
        terms[column] = "k" if column in key else inner.bind(relation.sorts[column])
        for position in key:
            terms[position] = "k"
        operation, results[name] = inner.aggregator(None if column in key else relation.sorts[column])
        body.append(f"{name} = {aggregate_text(b, operation, [relation(*terms), *inner.literals])}")
    result = b.declare("summary", [*key_sorts, *results.values()])
    b.rule(result(*"k"[:len(key)], *results), *body)
    b.publish(result, shown=1)


def point_query(b: Builder, relation: Relation) -> None:
    """Asks for the rows that have a constant in some columns."""
    count = len(relation.sorts)
    fixed = b.shuffled(range(count))[:b.pick(1, 1, 1, 2)]
    free = [column for column in range(count) if column not in fixed]
    result = b.declare("query", [relation.sorts[column] for column in free])
    for _ in range(b.pick(1, 1, 2)):
        terms = [b.constant(sort) if column in fixed else f"x{column}" for column, sort in enumerate(relation.sorts)]
        equalities = []
        if b.chance(0.2):
            equalities, terms[fixed[0]] = [f"k = {terms[fixed[0]]}"], "k"
        b.rule(result(*(terms[column] for column in free)), relation(*terms), *equalities)
    b.publish(result, shown=1)


def witness(b: Builder) -> None:
    weighted = graph(b, WEIGHT)
    result = b.declare("witness", [b.vertex, b.vertex, WEIGHT])
    best = f"{b.pick('min', 'max')} w : {weighted('x', 'y', 'w')}"
    b.rule(result("x", "y", "m"), weighted("x", "_", "_"), f"m = {best}")
    b.publish(result, shown=1)


def consume(b: Builder, relation: Relation) -> None:
    """Publishes a recursive relation. If only summaries or queries read it, it need not be held whole."""
    readers = b.pick(0, 0, 1, 1, 1, 2) if relation.sorts else 0
    for _ in range(readers):
        b.pick(summary, summary, point_query)(b, relation)
    b.publish(relation, shown=0.2 if readers else 1)
