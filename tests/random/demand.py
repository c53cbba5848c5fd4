"""Closures that are read only from some points, which other relations give."""
from tests.random.bodies import narrowing
from tests.random.builder import Builder, Relation
from tests.random.data import existing, graph
from tests.random.recursion import sources
from tests.random.sorts import SMALL, WEIGHT


def plain_closure(b: Builder) -> Relation:
    path = b.declare("asked", [b.vertex] * 2)
    edge = graph(b)
    if b.chance(0.25):
        b.rule(path("x", "x"), b.pick(edge("x", "_"), edge("_", "x"), sources(b, "x")))
    else:
        b.rule(path("x", "y"), b.pick(edge, graph(b))("x", "y"))
    for _ in range(b.pick(1, 1, 1, 2)):
        tests = narrowing(b, y=b.vertex)
        b.rule(path("x", "z"), *b.weighted({
            (edge("x", "y"), path("y", "z"), *tests): 4, (path("x", "y"), edge("y", "z"), *tests): 4,
            (path("x", "y"), path("y", "z")): 2, (edge("y", "x"), path("y", "u"), edge("u", "z"), *tests): 1}))
    return path


def closure_with_costs(b: Builder) -> Relation:
    """Some costs are too large for a search from the other end, and some seeds negative."""
    path = b.declare_keep("asked", [b.vertex] * 2, [SMALL], "min")
    edge = graph(b, WEIGHT)
    forms = [b.pick("left", "left", "right", "right", "both") for _ in range(b.pick(1, 1, 1, 2))]
    if "both" not in forms and b.chance(0.3):
        b.rule(path("x", "y", "w"), graph(b, SMALL)("x", "y", "w"))
    else:
        b.rule(path("x", b.pick("x", "y", "y"), b.pick("0", "1", "w", "w")), edge("x", "y", "w"), "w >= 0")
    for form in forms:
        added = "w" if form == "both" else b.pick("w", "w", "w", "1", "0", "abs(w)", "2000000000")
        total = b.pick(f"c + {added}", f"{added} + c")
        body = {"left": [path("x", "y", "c"), edge("y", "z", "w"), "w >= 0"],
                "right": [edge("x", "y", "w"), path("y", "z", "c"), "w >= 0"],
                "both": [path("x", "y", "c"), path("y", "z", "w")]}[form]
        if b.chance(0.3):
            b.rule(path("x", "z", "n"), f"n = {total}", *body)
        else:
            b.rule(path("x", "z", total), *body)
    return path


def points(b: Builder, name: str) -> list[str]:
    """Literals that bind `name`, often to so few vertices that a search from each is chosen."""
    kind = b.pick("least", "least", "derived", "derived", "labelled", "neighbours", "any")
    if kind == "any":
        return [sources(b, name), *narrowing(b, **{name: b.vertex})]
    if kind == "labelled":
        label = b.payload()
        return [existing(b, b.vertex, label)(name, b.constant(label))]
    if kind == "neighbours":
        return [sources(b, f"{name}0"), graph(b)(f"{name}0", name)]
    point, edge = b.declare("point", [b.vertex]), graph(b)
    if kind == "least":
        b.rule(point("v"), edge("v", "_"), f"0 = count : {{ {edge('u', '_')}, u < v }}" if not b.wide and
               b.vertex.type != "Pair" else edge(b.constant(b.vertex), "v"))
    else:
        b.rule(point("v"), edge(*b.shuffled([b.constant(b.vertex), "v"])))
    return [point(name)]


def asked_closure(b: Builder) -> None:
    path = closure_with_costs(b) if b.chance(0.4) else plain_closure(b)
    has_cost = len(path.sorts) == 3
    asked, other = b.shuffled("st")
    for _ in range(b.pick(1, 1, 2)):
        body, atom = points(b, asked), path("s", "t", *"c" * has_cost)
        kind = b.pick("rows", "rows", "both", "count", "inner", "negated", "twice", "ends", "ends")
        if kind in ("count", "inner"):
            reader = b.declare("read", [b.vertex] * (kind == "count") + [SMALL])
            if kind == "count":
                b.rule(reader(asked, "n"), *body, f"n = count : {atom}")
            else:
                b.rule(reader("n"), f"n = count : {{ {', '.join([*body, atom])} }}")
        elif kind == "ends":
            reader = b.declare("read", [b.vertex])
            b.rule(reader(other), *body * b.pick(0, 1, 1, 1), *["s != t"] * b.pick(0, 0, 0, 1), atom)
        elif kind == "negated":
            reader = b.declare("read", [b.vertex] * 2)
            b.rule(reader("s", "t"), *body, graph(b)("s", "t"), "!" + path("s", "t", *"_" * has_cost))
        else:
            reader = b.declare("read", path.sorts)
            body += points(b, other) if kind == "both" else []
            body += [plain_closure(b)(*b.shuffled([other, "_"]))] if kind == "twice" else []
            b.rule(reader("s", "t", *"c" * has_cost), *body, atom)
        b.publish(reader, shown=0.95)
