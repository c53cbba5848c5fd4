"""`.iterate` blocks."""
from collections.abc import Iterator
from contextlib import contextmanager

from tests.random.bodies import Body, narrowing, random_body, random_rule
from tests.random.builder import Builder, Relation
from tests.random.case import ROUNDED, Statement
from tests.random.data import fill, graph
from tests.random.recursion import free_group, sources
from tests.random.sorts import SMALL, WEIGHT, WILD
from tests.random.strata import declare_any, derived


@contextmanager
def block(b: Builder, bounded: bool = True) -> Iterator[None]:
    """What is said within goes into a block, except for given relations, which go before it."""
    count = b.pick(0, 1, 2, 3, 3, 4, 6)
    ending = b.pick("count", "count", "parameter", "until") if bounded else "stable"
    limit = {"count": b.pick(f"{count}", f"{count} + 1"), "parameter": "$" + b.name("rounds")}.get(ending, "")
    if ending == "parameter":
        b.say(f".param {limit[1:]}: number = {count}")
    start, outer = len(b.case.statements), list(b.readable)
    types_before = sum(statement.start.startswith(".type") for statement in b.case.statements)
    constants = b.constants
    if bounded:
        b.constants = constants | {SMALL: [*constants.get(SMALL, []), "$superstep"]}
    yield
    if ending == "until":
        b.until(f"$superstep >= {count}")
    start += sum(statement.start.startswith(".type") for statement in b.case.statements) - types_before
    inside = b.case.statements[start:]
    given = [statement for statement in inside if is_about_given(statement)]
    rest = [statement for statement in inside if not is_about_given(statement)]
    if sum(statement.start == ".until" for statement in rest) > 1:
        rest.remove(next(statement for statement in rest if statement.start == ".until"))
    b.case.statements[start:] = [*given, Statement(f".iterate {limit} {{"), *rest, Statement("}")]
    b.readable, b.constants = outer, constants


def is_about_given(statement: Statement) -> bool:
    return statement.start.startswith((".decl in", ".input", ".output", ".printsize", "in"))


def first_value(b: Builder, state: Relation, source: Relation) -> None:
    names = [f"x{column}" for column in range(len(state.sorts))]
    if b.chance(0.2):
        fill(b, state, 1)
    elif b.chance(0.9):
        b.rule(state(*names), source(*names))


def carry_over(b: Builder, state: Relation, successor: Relation) -> None:
    """A rule that keeps the state's vertices, and computes its other columns anew."""
    body = Body(b)
    names = [body.bind(sort) for sort in state.sorts]
    body.literals.append(state(*names))
    body.grow(atoms=0, extras=b.pick(0, 1, 1, 2))
    terms = [name if sort is b.vertex or b.chance(0.4) else body.expression(sort, b.pick(0, 1, 2))
             for name, sort in zip(names, state.sorts)]
    b.rule(successor(*terms), *body.literals)


def free_block(b: Builder) -> None:
    states: dict[Relation, Relation] = {}
    for _ in range(b.pick(1, 1, 2, 3)):
        source = b.pick(*b.readable)
        updates = bool(source.sorts) and b.chance(0.35)
        state = declare_any(b, "state", list(source.sorts), keep=1 if updates else 0.25)
        first_value(b, state, source)
        states[state] = state.successor("update" if updates else "next")
    with block(b):
        b.readable += states
        for _ in range(b.pick(0, 0, 1, 2)):
            state = b.pick(*states)
            b.readable += free_group(b, state) if b.chance(0.3) else [derived(b, state, prefix="local")]
        for state, successor in states.items():
            if carries := b.chance(0.75):
                carry_over(b, state, successor)
            if not carries or b.chance(0.6):
                random_rule(b, successor, b.pick(state, b.readable[-1]))
            if b.chance(0.1):
                random_rule(b, successor, successor, finite=True)
            b.readable.append(successor)
        if b.chance(0.3):
            b.until(*random_body(b, b.pick(*states.values())).literals)
    for state in states:
        b.publish(state, shown=0.9)


def page_rank(b: Builder) -> None:
    edge = graph(b)
    vertex, degree = b.declare("vertex", [b.vertex]), b.declare("degree", [b.vertex, SMALL])
    b.rule(vertex("v"), f"({edge('v', '_')} ; {edge('_', 'v')})")
    b.rule(degree("v", "d"), edge("v", "_"), f"d = count : {edge('v', '_')}")
    exact = b.chance(0.5)
    rank = b.declare("rank", [b.vertex, SMALL]) if exact else b.declare(ROUNDED, [b.vertex, WILD])
    b.rule(rank("v", "1000" if exact else "1.0"), vertex("v"), *narrowing(b, v=b.vertex))
    with block(b):
        share = b.declare("share", rank.sorts)
        b.rule(share("v", "r / d" if exact else "r / to_float(d)"), rank("v", "r"), degree("v", "d"))
        inflow = f"t = {b.pick('sum', 'sum', 'sum', 'max')} s : {{ {edge('u', 'v')}, {share('u', 's')} }}"
        stranded = f"m = sum r : {{ {rank('w', 'r')}, !{degree('w', '_')} }}"
        score = "150 + t * 85 / 100 + m % 7" if exact else "0.15 + 0.85 * t + m / 100000.0"
        b.rule(rank.successor("next")("v", score), b.pick(vertex("v"), rank("v", "_")), inflow, stranded)
        if exact and b.chance(0.5):
            pairs = f"{rank('v', 'old')}, {rank.successor('next')('v', 'new')}"
            b.until(f"change = sum abs(new - old) : {{ {pairs} }}", f"change < {b.pick(1, 500, 5000)}")
    b.say(f".output {rank.name}")


def messages(b: Builder) -> None:
    """A vertex-and-message program. Amounts halve on every hop, so it runs dry."""
    edge = graph(b)
    balance = b.declare_keep("balance", [b.vertex], [SMALL], b.pick("min", "max"))
    message = b.declare("message", [b.vertex, b.vertex, WEIGHT])
    b.rule(balance("v", b.constant(SMALL)), edge(*b.shuffled("v_")))
    b.rule(message("v", "v", b.pick("8", "100")), sources(b, "v"))
    update = balance.successor("update")
    with block(b, bounded=b.chance(0.4)):
        if b.chance(0.6):
            gain = f"gain = {b.pick('sum', 'max')} x : {message('v', '_', 'x')}"
            b.rule(update("v", f"old {b.pick('+', '-')} gain"), message("v", "_", "_"), balance("v", "old"), gain)
        else:
            b.rule(update("v", "x"), message("v", "_", "x"), *narrowing(b, v=b.vertex, x=WEIGHT))
        b.rule(message.successor("next")("w", "v", "x / 2"), update("v", "y"), message("v", "_", "x"), "x > 1",
               edge("v", "w"), *narrowing(b, y=SMALL, w=b.vertex))
    b.publish(balance, shown=1)
    b.publish(message, shown=0.3)


def peeling(b: Builder) -> None:
    """A set that shrinks until nothing changes, as a k-core does."""
    edge = graph(b)
    alive = b.declare("alive", [b.vertex])
    b.rule(alive("v"), edge(*b.shuffled("v_")))
    with block(b, bounded=False):
        if b.chance(0.5):
            tests = [f"n = count : {{ {edge('v', 'w')}, {alive('w')} }}", f"n >= {b.pick(1, 1, 2)}"]
        else:
            fed = b.declare("fed", [b.vertex])
            b.rule(fed("w"), alive("v"), edge("v", "w"), *narrowing(b, v=b.vertex))
            if b.chance(0.5):
                b.rule(fed("w"), fed("v"), edge("v", "w"), alive("w"))
            tests = [fed("v")]
        b.rule(alive.successor("next")("v"), alive("v"), *tests)
    b.publish(alive, shown=1)
