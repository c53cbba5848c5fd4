"""Programs at the edges of rewrites: what may be reduced by groups, reordered or left unexpanded, and what not."""
from math import inf, nan

from tests.random.bodies import aggregate_text, narrowing
from tests.random.builder import Builder, Relation
from tests.random.case import NUMBERED
from tests.random.data import existing, graph
from tests.random.expressions import ANY_VALUE_OF
from tests.random.recursion import sources
from tests.random.sorts import EXACT, SMALL, WEIGHT, WILD, floats
from tests.random.strata import computed_graph, consume

# None is finite and negative, so no cycle improves a cost for ever.
UNBOUNDED = floats([0.0, 0.25, 1.0, 1.0, 2.5, inf, inf, -inf])
UNBOUNDED_OR_NAN = floats([0.0, 0.25, 1.0, 1.0, 2.5, inf, inf, -inf, -inf, nan])


def searched_graph(b: Builder) -> Relation:
    """Often one that rules compute, whose vertices have no ids until they have run."""
    kind = b.pick("existing", "existing", "computed", "undirected")
    if kind != "undirected":
        return computed_graph(b) if kind == "computed" else graph(b)
    edge, link = graph(b), b.declare("link", [b.vertex] * 2)
    for ends in ("xy", "yx"):
        b.rule(link("x", "y"), edge(*ends))
    return link


def pivoted_recursion(b: Builder) -> Relation:
    """Its columns are the pivot, which its rules pass on unchanged, a vertex, and perhaps a cost."""
    kind = b.pick("hops", "hops", "hops", "weights", "floats", "depths", "seen", "seen")
    cost = EXACT if kind == "floats" else SMALL
    weighted = kind in ("weights", "floats")
    edge = graph(b, EXACT if kind == "floats" else WEIGHT) if weighted else searched_graph(b)
    step = edge(*b.pick("xy", "xy", "yx"), *"w" * weighted)
    seeds = edge("s", "_", *"_" * weighted) if b.chance(0.3) else sources(b, "s")
    if kind == "seen":
        relation = b.declare("dist", [b.vertex] * 2)
        if b.chance(0.5):
            b.rule(relation("s", "s"), seeds)
        else:
            b.rule(relation("s", "y"), edge("s", "y"))
        b.rule(relation("s", "y"), relation("s", "x"), step, *narrowing(b, y=b.vertex))
        return relation
    best, sign = b.pick(("min", "+"), ("min", "+"), ("min", "+"), ("max", "-"))
    if kind == "depths":
        relation, value = b.declare("dist", [b.vertex, b.vertex, cost]), "c + 1"
    else:
        relation = b.declare_keep("dist", [b.vertex] * 2, [cost], best)
        value = f"c {sign} {'abs(w)' if weighted else b.pick(1, 1, 1, 2)}"
    b.rule(relation("s", "s", "0.0" if kind == "floats" else b.pick("0", "0", "1")), seeds)
    b.rule(relation("s", "y", value), relation("s", "x", "c"), step, *["c < 3"] * (kind == "depths"),
           *narrowing(b, y=b.vertex, c=cost))
    return relation


def grouped_by(relation: Relation, key: list[int]) -> str:
    return relation(*(f"k{column}" if column in key else "_" for column in range(len(relation.sorts))))


def groups(b: Builder, relation: Relation, key: list[int]) -> list[str]:
    """Literals that bind the key's variables: from the recursion itself, from other relations, or both."""
    if not key:
        return []
    origin = b.pick("own", "own", "other", "both")
    literals = [grouped_by(relation, key)] * (origin != "other")
    if origin != "own":
        literals.append(existing(b, *(relation.sorts[column] for column in key))(*(f"k{column}" for column in key)))
    return literals + narrowing(b, **{f"k{column}": relation.sorts[column] for column in key})


def aggregate_by_group(b: Builder, relation: Relation, key: list[int]) -> None:
    body, sorts = groups(b, relation, key), [relation.sorts[column] for column in key]
    results = "mn"[:b.pick(1, 1, 2)]
    for result in results:
        names = [f"k{column}" if column in key else f"{result}{column}" for column in range(len(relation.sorts))]
        values = {"count": SMALL, f"sum {b.pick(1, 3)}": SMALL}
        if b.vertex.type in ANY_VALUE_OF:
            values[f"{b.pick('min', 'max')} {b.pick(*names[:2])}"] = b.vertex
        for name, cost in zip(names[2:], relation.sorts[2:]):
            values |= {f"{word} {name}": cost for word in ("sum", b.pick("min", "max"))}
            values[f"mean {name}" if cost is EXACT else f"mean to_float({name})"] = WILD
        operation = "count" if b.chance(0.25) else b.pick(*values)
        guards = narrowing(b, **dict(zip(names, relation.sorts)))
        if b.chance(0.3):
            marked = existing(b, b.vertex)(b.pick(*names[:2]))
            guards.append(b.pick(f"{names[0]} != {names[1]}", marked, "!" + marked))
        terms = [name if guards or name.startswith("k") or name in operation else "_" for name in names]
        body.append(f"{result} = {aggregate_text(b, operation, [relation(*terms), *guards])}")
        body += narrowing(b, **{result: values[operation]})
        sorts.append(values[operation])
    reader = b.declare("grouped", sorts)
    b.rule(reader(*(f"k{column}" for column in key), *results), *body)
    b.publish(reader, shown=1)


def atom_by_group(b: Builder, relation: Relation, key: list[int]) -> None:
    sorts, names = [relation.sorts[column] for column in key], [f"k{column}" for column in key]
    if b.chance(0.5):
        body = [grouped_by(relation, key), *narrowing(b, **dict(zip(names, sorts)))]
    else:
        body = [existing(b, *sorts)(*names), "!" + grouped_by(relation, key)]
    reader = b.declare("met", sorts)
    b.rule(reader(*names), *body)
    b.publish(reader, shown=1)


def reduced_recursion(b: Builder) -> None:
    """A recursion that is read only by groups. It is not published, so that this stays true."""
    relation = pivoted_recursion(b)
    for _ in range(b.pick(1, 1, 2, 3)):
        others = sorted(b.shuffled(range(1, len(relation.sorts)))[:b.pick(1, 1, 2)])
        key: list[int] = b.pick(others, others, others, [0], [0], [0, len(relation.sorts) - 1], [], [])
        (atom_by_group if key and b.chance(0.25) else aggregate_by_group)(b, relation, key)


def infinite_costs(b: Builder) -> None:
    """Adding floats is not monotone: `-inf + inf` is NaN, which is above all else, though `-inf` is below."""
    best, combined = b.pick(("min", "c + w"), ("min", "w + c"), ("min", "c + abs(w)"), ("min", "c + 1.0"),
                            ("max", "c - w"), ("max", "c + (-w)"), ("max", "c - abs(w)"))
    weight = UNBOUNDED_OR_NAN if b.chance(0.25) else UNBOUNDED
    costs = b.declare_keep("cost", [b.vertex], [WILD], best)
    if b.chance(0.6):
        b.rule(costs("x", b.pick("c", "-c")), existing(b, b.vertex, weight)("x", "c"))
    else:
        for _ in range(2):
            b.rule(costs("x", b.pick("0.0", b.constant(weight))), sources(b, "x"))
    b.rule(costs("y", combined), costs("x", "c"), graph(b, weight)("x", "y", "w"))
    consume(b, costs)


def numbered_equivalence(b: Builder) -> None:
    """`autoinc()` makes a row of each binding, so a count shows whether a rule has met all pairs of a class."""
    same = b.declare("same", [b.vertex, b.vertex], "eqrel")
    b.rule(same("x", "y"), graph(b)("x", "y"), *narrowing(b, x=b.vertex, y=b.vertex))
    terms = b.pick("x_", "_x", "__", "xy", "xx")
    key = "x" * ("x" in terms)
    numbered = b.declare(NUMBERED, [*[b.vertex] * len(key), SMALL])
    b.rule(numbered(*key, "autoinc()"), same(*terms))
    result = b.declare("bindings", numbered.sorts)
    b.rule(result(*key, "n"), *[same("x", "x")] * len(key), f"n = count : {numbered(*key, '_')}")
    b.publish(result, shown=1)
    b.publish(same, shown=0.2)
