"""Rules with an operation that fails on some rows. A plan that evaluates it too early adds an error."""
from tests.random.builder import Builder
from tests.random.data import existing, graph
from tests.random.sorts import GREATEST, HUGE, LEAST, SMALL, WILD, Sort
from tests.random.strata import consume

# The sort of `d`, an operation on it, and a test for the values on which that fails.
OPERATIONS: list[tuple[Sort, str, str]] = [
    (SMALL, "12 / d", "d = 0"), (SMALL, "7 % d", "d = 0"), (SMALL, "6 / (d - 1)", "d = 1"),
    (SMALL, "(d ^ -1)", "d = 0"), (HUGE, "(d + 1) % 5", f"d = {GREATEST}"), (HUGE, "abs(d) % 5", f"d = {LEAST}"),
    (HUGE, "(d / -1) % 5", f"d = {LEAST}"), (HUGE, "(d * d) % 5", "(d > 3037000499 ; d < -3037000499)"),
    (WILD, "to_number(d) % 5", "(d > 1e18 ; d < -1e18)"),
]


def uses_of(b: Builder, operation: str) -> tuple[str, list[str]]:
    """A place for the operation in a rule that binds `y`: the head's last term, and literals."""
    place = b.pick("head", "head", "equality", "test", "atom", "negation", "range", "aggregate", "aggregate test")
    if place == "head":
        return operation, []
    numbers = existing(b, SMALL)
    return "n", {
        "equality": [f"n = {operation}"],
        "test": [f"{operation} >= n", numbers("n")],
        "atom": [numbers(operation), "n = 1"],
        "negation": ["!" + numbers(operation), "n = 2"],
        "range": [f"n = range(0, ({operation}) % 3)"],
        "aggregate": [f"n = {b.pick('sum', 'max')} (k + {operation}) : {numbers('k')}"],
        "aggregate test": [f"n = count : {{ {numbers('k')}, k <= {operation} }}"],
    }[place]


def failing_rows(b: Builder) -> None:
    """The rows on which the operation fails are usually dropped, but only by a join that comes late."""
    sort, operation, fails = b.pick(*OPERATIONS)
    values, edge = existing(b, b.vertex, sort), graph(b)
    bad, behind_bad, good = (b.declare(name, [b.vertex]) for name in ("bad", "behind", "good"))
    b.rule(bad("x"), values("x", "d"), fails)
    b.rule(behind_bad("y"), bad("x"), edge("x", "y"))
    b.rule(good("y"), edge("_", "y"), "!" + behind_bad("y"))
    guard = b.pick(good("y"), good("y"), "!" + behind_bad("y"), "!" + bad("x"), edge("_", "y"),
                   f"0 = count : {{ {edge('u', 'y')}, {bad('u')} }}", b.declare("nothing", [])())
    term, literals = uses_of(b, operation)
    body = [values("x", "d"), edge("x", "y"), guard, *literals]
    keeps = b.chance(0.4)
    result = b.declare_keep("risk", [b.vertex], [SMALL], "min") if keeps else b.declare("risk", [b.vertex, SMALL])
    if b.chance(0.4):
        b.rule(result("x", "9"), existing(b, b.vertex)("x"))
        body.append(result("x", "_"))
    b.rule(result("y", term), *body)
    consume(b, result)


def failing_constant(b: Builder) -> None:
    """An operation that fails whatever the row, in a rule that usually has no rows. Hoisting it is wrong."""
    huge = b.declare("huge", [HUGE])
    b.rule(huge(str(GREATEST)))
    b.rule(huge("1"))
    failure = b.pick("1 / 0", f"{GREATEST} + 1", 'to_number("x")', f"sum h : {huge('h')}",
                     f"max 5 / (h - 1) : {huge('h')}")
    edge = graph(b)
    guard = b.pick(edge("y", "_"), "!" + edge("_", "y"), "!" + edge("x", "_"), f"x != y, {edge('y', '_')}, y = x")
    result = b.declare("risk", [b.vertex, HUGE])
    b.rule(result("x", "n"), edge("x", "y"), f"n = {failure}", guard)
    b.rule(result("x", "0"), edge("x", "_"))
    b.publish(result)
