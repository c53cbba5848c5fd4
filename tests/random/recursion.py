"""Recursive groups. All of them end: their heads draw on finitely many values, or a guard bounds them."""
from tests.random.bodies import narrowing, random_rule
from tests.random.builder import Builder, Relation
from tests.random.data import existing, fill, graph
from tests.random.sorts import EXACT, HUGE, LIST, SMALL, SYMBOL, UNSIGNED, WEIGHT, Sort
from tests.random.strata import consume, declare_any, summary

# The sorts of a cost `c` and an edge's `w`, their combination, and the guards that make the loop end.
CostStep = tuple[Sort, Sort, str, list[str]]


def free_group(b: Builder, *required: Relation) -> list[Relation]:
    """Relations of any shape that read each other in any way, so that `keep` is rarely monotone."""
    shapes = [relation.sorts for relation in b.readable if relation.sorts]
    group = [declare_any(b, "rec", list(b.pick(*shapes)) if b.chance(0.7) else
                         [b.any_sort() for _ in range(b.pick(0, 1, 2, 3))], keep=0.35)
             for _ in range(b.pick(1, 1, 1, 2, 2, 3))]
    for position, relation in enumerate(group):
        if position == 0 or b.chance(0.5):
            alike = [each for each in b.readable if each.sorts == relation.sorts]
            random_rule(b, relation, *(required or b.shuffled(alike)[:1]))
        for _ in range(b.pick(1, 1, 2)):
            random_rule(b, relation, group[position - 1], *b.shuffled(group)[:b.pick(0, 0, 1)], finite=True)
    return group


def free_recursion(b: Builder) -> None:
    for relation in free_group(b):
        consume(b, relation)


def sources(b: Builder, name: str) -> str:
    """A literal that binds `name` to some vertices."""
    if b.chance(0.35) or (b.large and not b.clustered):
        start = b.declare("start", [b.vertex])
        for _ in range(b.pick(1, 1, 3)):
            b.rule(start(b.constant(b.vertex)))
        return start(name)
    return existing(b, b.vertex)(name) if b.chance(0.5) else graph(b)(name, "_")


def reachability(b: Builder) -> None:
    """A walk along edges that carries up to two columns unchanged."""
    carried = [b.any_sort() for _ in range(b.pick(0, 1, 1, 2))]
    names = ["s", "t"][:len(carried)]
    reach = b.declare("reach", [*carried, b.vertex])
    b.rule(reach(*seed_terms(b, carried), "x"), sources(b, "x"))
    if b.chance(0.15):
        fill(b, reach, 0.01 if b.large else 0.3)
    for _ in range(b.pick(1, 1, 2)):
        known = dict(zip(names, carried), x=b.vertex, y=b.vertex)
        if carried and b.chance(0.25):
            step = graph(b, carried[0])("x", "y", "s")
        else:
            step = graph(b)(*b.pick("xy", "xy", "yx"))
        swap = len(carried) == 2 and carried[0] is carried[1] and b.chance(0.3)
        b.rule(reach(*(names[::-1] if swap else names), "y"), reach(*names, "x"), step, *narrowing(b, **known))
    consume(b, reach)


def seed_terms(b: Builder, sorts: list[Sort]) -> list[str]:
    return ["x" if sort is b.vertex and b.chance(0.9) else b.constant(sort) for sort in sorts]


def chain_grammar(b: Builder) -> None:
    """Binary relations that compose each other: closure, same generation and alias analyses are among them."""
    group = [b.declare("path", [b.vertex, b.vertex]) for _ in range(b.pick(1, 1, 1, 2, 3))]
    b.rule(group[0]("x", b.pick("y", "y", "y", "x")), graph(b)("x", "y"))
    if b.chance(0.15):
        fill(b, group[-1], 0.3)
    for position, relation in enumerate(group):
        for _ in range(b.pick(1, 1, 2)):
            others = [b.pick(*group) if b.chance(0.3) else graph(b) for _ in range(b.pick(0, 1, 1, 1, 1, 2, 2))]
            links = b.shuffled([group[position - 1], *others])
            names = "wxyz"[:len(links) + 1]
            body = [link(*(pair if b.chance(0.8) else pair[::-1])) for link, pair in zip(links, zip(names, names[1:]))]
            if b.chance(0.1):
                body.append(b.pick(*group)(names[0], names[-2]))
            b.rule(relation(names[0], names[-1]), *body, *narrowing(b, **dict.fromkeys(names, b.vertex)))
    for relation in group:
        consume(b, relation)


def cost_step(b: Builder, best: str) -> CostStep:
    bound = "{} > -30" if best == "min" else "{} < 30"
    sign = "+" if best == "min" else "-"
    any_sort = b.any_sort()
    monotone: list[CostStep] = [
        (b.vertex, SMALL, "c", []), (b.vertex, SMALL, "c", []), (any_sort, SMALL, "c", []),
        (SMALL, SMALL, f"c {sign} 1", []), (SMALL, SMALL, f"c {sign} 1", ["c < 4" if best == "min" else "c > -4"]),
        (SMALL, WEIGHT, f"c {sign} w", []), (SMALL, WEIGHT, f"c {sign} w", []),
        (SMALL, SMALL, f"c {sign} w", ["w >= 0"]), (EXACT, EXACT, f"c {sign} abs(w)", []),
        (SMALL, SMALL, "max(c + w, -30)" if best == "min" else "min(c + w, 30)", []),
        (UNSIGNED, WEIGHT, "c + to_unsigned(w)" if best == "min" else "c / 2u", ["c < 99999u"]),
        (SMALL, SMALL, "c / 2 + w", []), (SMALL, SMALL, "w", []),
    ]
    monotone += [(sort, sort, f"{b.pick('min', 'max')}(c, w)", []) for sort in (SMALL, HUGE, EXACT, SYMBOL)]
    if b.vertex.type != "Pair":
        monotone += [(sort, sort, "c + w", ["x < y"]) for sort in (SMALL, EXACT)]
    others: list[CostStep] = [
        (SMALL, SMALL, "c + w", [bound.format("c + w")]), (SMALL, SMALL, "w - c", [bound.format("w - c")]),
        (SMALL, SMALL, "(c + w) % 11", []), (SMALL, SMALL, "c * w", ["abs(c * w) < 50"]),
        (SMALL, WEIGHT, f"c {sign} w", ["c % 2 = 0"]), (SMALL, SMALL, f"c {sign} 1", ["c != w"]),
        (SMALL, SMALL, "12 / c", ["c != 0"]), (SMALL, SMALL, "c", [f"c {b.pick('<', '>', '=')} w"]),
        (SMALL, SMALL, "abs(c - w)", ["c < 30"]), (UNSIGNED, UNSIGNED, "(c - w) % 16u", []),
        (SYMBOL, SYMBOL, "cat(c, w)", ["strlen(c) < 4"]), (EXACT, EXACT, "-c", []),
    ]
    return b.pick(*(monotone if b.chance(0.65) else others))


def best_paths(b: Builder) -> None:
    """`keep` along edges: components, shortest and widest paths, and their relatives that are not monotone."""
    best = b.pick("min", "min", "max")
    cost, weight, combined, guards = cost_step(b, best)
    carried = [b.any_sort() for _ in range(b.pick(0, 0, 0, 1, 1, 2))]
    names = ["s", "t"][:len(carried)]
    via = b.pick("", "", "", "x", "v")  # A second kept column: the last step, or the start.
    paths = b.declare_keep("best", [*carried, b.vertex], [cost, *[b.vertex] * len(via)], best)
    everywhere = cost is b.vertex and b.vertex not in carried and b.chance(0.7)
    b.rule(paths(*seed_terms(b, carried), "x", *seed_terms(b, [cost]), *"x" * len(via)),
           graph(b)(*b.shuffled("x_")) if everywhere else sources(b, "x"))
    if b.chance(0.2):
        fill(b, paths, 0.01 if b.large else 0.5)
    uses_weight = "w" in combined + "".join(guards)
    edge = graph(b, weight) if uses_weight else graph(b)
    current = paths(*names, "x", "c", *["v"] * len(via))
    for ends in ("xy", "yx")[:b.pick(1, 1, 2)]:
        body = [current, edge(*ends, *"w" * uses_weight), *guards, *narrowing(b, x=b.vertex, y=b.vertex, c=cost)]
        if b.chance(0.2) and cost.type not in ("Pair", "List", "Shape"):
            b.rule(paths(*names, "y", "d", *via), f"d = {combined}", *body)
        else:
            b.rule(paths(*names, "y", combined, *via), *body)
    if b.chance(0.2):
        leak_costs(b, paths, current, len(names))
    consume(b, paths)


def searches(b: Builder) -> None:
    """A search from each of many vertices that counts its steps or not, perhaps along two graphs in turn."""
    counts = b.chance(0.7)
    group = [b.declare_keep("hops", [b.vertex] * 2, [SMALL], "min") if counts else b.declare("seen", [b.vertex] * 2)
             for _ in range(b.pick(1, 1, 1, 2))]
    first, step = b.pick("0", "1", "3"), b.pick("1", "1", "2", "0")
    b.rule(group[0]("s", "s", *[first] * counts), sources(b, "s"))
    if b.chance(0.3):
        b.rule(group[-1]("s", "y", *[b.pick(first, first, "2")] * counts), graph(b)("s", "y"))
    for position, relation in enumerate(group * b.pick(1, 1, 2)):
        body = [group[position % len(group) - 1]("s", "x", *"c" * counts), graph(b)(*b.pick("xy", "xy", "yx"))]
        body += narrowing(b, x=b.vertex, y=b.vertex, **({"c": SMALL} if counts else {}))
        value = b.pick(f"c + {step}", f"c + {step}", f"{step} + c", "c + 1")
        if counts and b.chance(0.3):
            b.rule(relation("s", "y", "d"), f"d = {value}", *body, *[f"d < {b.pick(3, 6)}"] * b.pick(0, 1))
        else:
            b.rule(relation("s", "y", *[value] * counts), *body)
    for relation in group:
        summary(b, relation)
        b.publish(relation, shown=0.3)


def transitive(b: Builder) -> None:
    """A closure that joins two paths, perhaps with the same label."""
    labels = [b.any_sort()][:b.pick(0, 0, 1)]
    path = b.declare("closure", [b.vertex, b.vertex, *labels])
    if b.chance(0.3):
        fill(b, path, 0.7)
    else:
        b.rule(path("x", "y", *"l"[:len(labels)]), graph(b, *labels)("x", "y", *"l"[:len(labels)]))
    own, other = "l"[:len(labels)], b.pick("l", "l", "l", "_")[:len(labels)]
    b.rule(path(*b.pick("xz", "xz", "xz", "zx"), *own), path("x", "y", *own), path("y", "z", *other))
    consume(b, path)


def leak_costs(b: Builder, paths: Relation, current: str, vertex_column: int) -> None:
    """Adds a plain relation to the group. If it has the cost, it shows the value of every superstep."""
    shown = b.pick("x", "xc")
    seen = b.declare("seen", paths.sorts[vertex_column:][:len(shown)])
    b.rule(seen(*shown), current)
    terms = ["y" if sort is b.vertex else b.constant(sort) for sort in paths.sorts]
    b.rule(paths(*terms), seen(*"x_"[:len(shown)]), graph(b)("x", "y"))
    b.publish(seen)


def all_pairs(b: Builder) -> None:
    """`keep` in a rule that reads its own relation twice."""
    sort, best, combined = b.pick((WEIGHT, "min", "c + d"), (SMALL, "max", "min(c, d)"),
                                  (EXACT, "min", "max(c, d)"), (SMALL, "min", "(c - d) % 5"))
    pairs = b.declare_keep("pairs", [b.vertex, b.vertex], [sort], best)
    b.rule(pairs("x", "y", "w"), graph(b, sort)("x", "y", "w"))
    b.rule(pairs("x", "z", combined), pairs("x", "y", "c"), pairs("y", "z", "d"))
    consume(b, pairs)


def counting(b: Builder) -> None:
    """Recursion that makes new values until a guard stops it."""
    kind = b.pick("depth", "list", "text", "scalar", "power")
    if kind == "scalar":
        relation = b.declare_keep("top", [], [SMALL], "max") if b.chance(0.5) else b.declare("count", [SMALL])
        b.rule(relation(b.constant(SMALL)))
        b.rule(relation(f"n + {b.pick(1, 3)}"), relation("n"), f"n < {b.pick(5, 40, 300)}")
    elif kind == "power":
        relation = b.declare("power", [HUGE])
        b.rule(relation(b.pick("1", "-3")))
        b.rule(relation("n * 7"), relation("n"), *([] if b.risky else ["n < 10^18", "n > -(10^18)"]))
    else:
        sort, first, later = {"depth": (SMALL, "0", "p + n"), "list": (LIST, "nil", "[n, p]"),
                              "text": (SYMBOL, '"s"', "cat(p, to_string(n))")}[kind]
        relation = b.declare("walk", [b.vertex, SMALL, sort])
        b.rule(relation("x", "0", first), sources(b, "x"))
        b.rule(relation("y", "n + 1", later), relation("x", "n", "p"), graph(b)("x", "y"), f"n < {b.pick(2, 4)}")
    consume(b, relation)


def equivalence(b: Builder) -> None:
    same = b.declare("same", [b.vertex, b.vertex], "eqrel")
    if b.chance(0.3):
        fill(b, same, 0.4)
    else:
        b.rule(same("x", "y"), graph(b, SMALL)("x", "y", "w"), f"w {b.pick('<', '=', '>')} 1")
    if b.chance(0.4):
        edge = graph(b)
        b.rule(same("x", "y"), same("p", "q"), edge("p", "x"), edge("q", "y"), *narrowing(b, p=b.vertex))
    consume(b, same)


def subsumption(b: Builder) -> None:
    """Each order is strict or antisymmetric and the rules are monotone in it, so there is one right answer."""
    front = b.declare("front", [b.vertex, WEIGHT, WEIGHT], b.pick("", "btree_delete"))
    edge = graph(b, WEIGHT)
    if b.chance(0.6):
        b.rule(front("x", "0", "0"), sources(b, "x"))
        b.rule(front("y", "c + w", "n + 1"), front("x", "c", "n"), edge("x", "y", "w"))
        orders = [["c2 <= c1", "n2 <= n1"], ["(c2 < c1 ; c2 = c1, n2 < n1)"]]
    else:
        b.rule(front("x", "c", "n"), edge("x", "y", "c"), edge("y", "_", "n"))
        orders = [["c2 <= c1", "n2 >= n1"], ["c2 > c1"], ["c2 < c1", "n1 = n2"],
                  ["c2 < c1", existing(b, b.vertex)("x")]]
    b.say(f"{front('x', 'c1', 'n1')} <= {front('x', 'c2', 'n2')} :- {', '.join(b.pick(*orders))}.")
    consume(b, front)
