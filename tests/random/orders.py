"""Programs whose work the engine cuts down by an order of its own, or by comparing rows with only one other."""
from tests.random.bodies import narrowing
from tests.random.builder import Builder
from tests.random.data import existing, fill, given, graph
from tests.random.recursion import sources
from tests.random.sorts import EXACT, SMALL, SYMBOL, UNSIGNED, WEIGHT, unsigneds
from tests.random.strata import consume


def deep_paths(b: Builder) -> None:
    """Longest paths in a graph so deep that microsteps give up, and come back in topological order.

    Its vertices are its own, so no other part reads it. Edges that lead back cost more than any path gains.
    """
    size = b.pick(220, 300)
    edge, best = b.name("deep"), b.name("longest")
    edges = [(vertex, vertex + step, b.pick(1, 2, 3)) for vertex in range(size) for step in (1, b.pick(2, 3, 9))]
    edges += [(vertex + b.pick(0, 2, 40), vertex, -500) for vertex in b.shuffled(range(size))[:b.pick(0, 0, 3, 30)]]
    b.case.inputs[edge] = ["\t".join(map(str, row)) for row in b.shuffled(edges)]
    b.say(f".decl {edge}(from: number, to: number, weight: number)")
    b.say(f".input {edge}")
    key, x, y = b.pick(("k: number", "x", "y"), ("k: number", "x", "y"), ("k: symbol", "to_string(x)", "to_string(y)"),
                       ("j: number, k: number", "x % 2, x", "y % 2, y"))
    kind, weight = b.pick(("number", "w"), ("float", "to_float(w)"))
    merge, sign, guard = b.pick(("max", "+", "c > 5"), ("min", "-", "c < -5"))
    columns, kept, first, read, later = b.pick(
        (f"v: {kind}", "v", "0", "c", "{}"), (f"v: {kind}, via: number", "v, via", "0, x", "c, _", "{}, x"),
        (f"tag: number, v: {kind}", "tag, v", "1, 0", "t, c", "t, {}"))
    b.say(f".decl {best}({key}, {columns}) keep {merge}({kept})")
    b.rule(f"{best}({x}, {first})", f"{edge}(x, _, _)", *[f"x < {size // 2}"] * b.pick(0, 0, 1))
    b.rule(f"{best}({y}, {later.format(f'c {sign} {weight}')})", f"{best}({x}, {read})", f"{edge}(x, y, w)",
           *[f"({guard} ; x % 7 != 0)"] * b.pick(0, 0, 1))
    b.say(f".output {best}")


def wrapping_paths(b: Builder) -> None:
    """Sums of `unsigned`, which microsteps may follow only while they cannot wrap. The edges lead forward."""
    weight = unsigneds([0, 1, 2, 3, 5, 9] * 4 + [b.pick(7, 2**30, 2**63, 2**64 - 2)])
    best = b.declare_keep("best", [b.vertex], [UNSIGNED], b.pick("min", "max"))
    edge = given(b, b.vertex, b.vertex, weight)
    b.rule(best("x", b.pick("0u", "w", f"{2**64 - 1}u")), edge("x", "_", "w"))
    b.rule(best("x", "0u"), sources(b, "x"))
    b.rule(best("y", "c + w"), best("x", "c"), edge("x", "y", "w"), "to_string(x) < to_string(y)")
    b.show(best)


def ties(b: Builder) -> None:
    """The order is strict and total, so the result is that of the supersteps even if the rules are not monotone."""
    value = b.pick(WEIGHT, WEIGHT, SMALL, EXACT, SYMBOL)
    tied = b.declare("tied", [b.vertex, value, b.vertex])
    if b.chance(0.3):
        fill(b, tied, 2)
    b.rule(tied("x", "w", "y"), graph(b, value)("x", "y", "w"), *[sources(b, "x")] * b.pick(0, 1))
    for _ in range(b.pick(0, 1, 1, 2)):
        again = [tied(*b.pick("y__", "_c_", "_wy"))] * b.pick(0, 0, 1)
        b.rule(tied("y", b.pick("c", "w", "min(c, w)", "max(c, w)"), b.pick("x", "y")), tied("x", "c", "_"),
               graph(b, value)("x", "y", "w"), *again, *narrowing(b, x=b.vertex, c=value))
    if b.chance(0.2):
        seen = b.declare("seen", [b.vertex, value])
        b.rule(seen("y", "c"), tied("_", "c", "y"))
        b.rule(tied("x", "c", "y"), seen("y", "c"), existing(b, b.vertex, b.vertex)("x", "y"))
        b.publish(seen)
    worse, better = b.pick(("ka_", "kb_"), ("kax", "kby"), ("_a_", "_b_"), ("_ak", "_bk"))
    b.say(f"{tied(*worse)} <= {tied(*better)} :- {b.pick('a < b', 'a > b', 'b < a', 'b > a')}.")
    consume(b, tied)


def connected_sides(b: Builder) -> None:
    """Rules of an `eqrel` that pair all of one side with all of another, and some that only look so."""
    same = b.declare("same", [b.vertex, b.vertex], "eqrel")
    fill(b, same, 0.2)
    for _ in range(b.pick(1, 1, 2)):
        left, right, labelled, some = graph(b), graph(b), graph(b, SMALL), existing(b, b.vertex)
        body = b.pick([left("x", "p"), right("y", "p")], [some("x"), left("y", "_")],
                      [same("x", "p"), right("p", "y")], [same("x", "p"), right("p", "q"), same("q", "y")],
                      [same("p", "q"), left("p", "x"), right("q", "y")],
                      [same("p", "q"), labelled("p", "x", "w"), labelled("q", "y", "w"), "w > 0"],
                      [same("x", "p"), same("y", "q"), left("p", "q"), some("p")])
        b.rule(same("x", "y"), *body, *[b.pick("x != y", some("y"))] * b.pick(0, 1),
               *narrowing(b, x=b.vertex, y=b.vertex))
    consume(b, same)
