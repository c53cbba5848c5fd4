"""Recursions that can be rewritten as one relation with `keep`, and some that only look so."""
from tests.random.builder import Builder
from tests.random.data import fill, given, graph
from tests.random.recursion import sources
from tests.random.sorts import EXACT, HUGE, SMALL, WEIGHT
from tests.random.strata import consume

FORWARD = "to_string(x) < to_string(y)"  # So that the recursion ends, whatever its values do.


def turns(b: Builder) -> None:
    """Two relations that are derived from each other, one along edges and one at a vertex."""
    value, merge = b.pick(WEIGHT, WEIGHT, SMALL, EXACT, HUGE if b.risky else SMALL), b.pick("min", "max")
    kept = b.declare_keep("kept", [b.vertex], [value], merge)
    middle = (b.declare("middle", [b.vertex, value]) if b.chance(0.4) else
              b.declare_keep("middle", [b.vertex], [value], b.pick(merge, merge, merge, "min")))
    for relation, share in ((kept, 0.3), (middle, 0.1)):
        if b.chance(share):
            fill(b, relation, 0.5)
    edge, cost = graph(b, value), given(b, b.vertex, value)
    b.rule(kept("x", "w"), edge("x", "_", "w"), *[sources(b, "x")] * b.pick(0, 1))
    (first, second), guard = b.shuffled([kept, middle]), "c < 9" if merge == "min" else "c > 0"
    b.rule(first("y", b.pick("c", "c + w", "c + w", "max(c, w)", "w - c")), second("x", "c"), edge("x", "y", "w"),
           FORWARD, *[guard] * b.pick(0, 0, 1))
    result, *lookup = b.pick(["c"], ["c"], ["c + 1"], ["c", cost("x", "_")], ["c", "!" + cost("x", "_")],
                             ["c + w", cost("x", "w")], ["c - w", cost("x", "w")], ["min(c, w)", edge("_", "x", "w")],
                             ["c + w", cost("x", "w"), "w != 1"])
    b.rule(second("x", result), first("x", "c"), *lookup, *[b.pick(guard, "c != 2")] * b.pick(0, 0, 1))
    consume(b, kept)
    if b.chance(0.3):
        b.publish(middle)


def tied_paths(b: Builder) -> None:
    """Best paths with every vertex that can come before, or with some other column that makes ties."""
    value = b.pick(WEIGHT, WEIGHT, SMALL, EXACT)
    extra, other = b.pick((b.vertex, "x"), (b.vertex, "x"), (value, "w"), (value, "c"))
    tied, edge = b.declare("tied", [b.vertex, value, extra]), graph(b, value)
    if b.chance(0.4):
        fill(b, tied, 1)
    b.rule(tied("x", "w", b.constant(extra)), edge("x", "_", "w"), *[sources(b, "x")] * b.pick(0, 1))
    for _ in range(b.pick(1, 1, 2)):
        b.rule(tied("y", b.pick("c + w", "c + w", "c", "min(c, w)", "max(c, w)", "w"), other), tied("x", "c", "_"),
               edge("x", "y", "w"), FORWARD, *[b.pick("c < 9", "c > 0")] * b.pick(0, 0, 1))
    b.say(f"{tied(*'ka_')} <= {tied(*'kb_')} :- {b.pick('a < b', 'b < a')}.")
    consume(b, tied)
