"""Closures that are quadratic as a whole, of which the program reads a linear part."""
from random import Random

from bench.growth.case import Data, case, chain, column, word

MARKED_CHAIN = """
.decl edge(a: number, b: number)
.decl tag(at: number, kind: symbol)
.input edge, tag
.decl marked(at: number)
marked(a) :- tag(a, k), k != "plain".
.decl path(a: number, b: number)
path(a, b) :- edge(a, b).
"""
LEFT_LINEAR = MARKED_CHAIN + "path(a, c) :- path(a, b), edge(b, c).\n"
RIGHT_LINEAR = MARKED_CHAIN + "path(a, c) :- edge(a, b), path(b, c).\n"
FROM_MARKED = """.decl found(a: number, b: number) .output found
found(a, b) :- marked(a), path(a, b).
"""


def marked_chain(n: int) -> tuple[dict[str, list[tuple[object, ...]]], list[int]]:
    marked = [n // 3, n // 2]
    return {"edge": [*chain(n)], "tag": [(i, "marked" if i in marked else "plain") for i in range(n + 1)]}, marked


@case("""
.decl next(a: number, b: number)
.decl letter(at: number, code: number)
.input next, letter
.decl filled(at: number)
filled(a) :- letter(a, c), c != 32.
.decl skip(a: number, b: number)
skip(a, b) :- next(a, b).
skip(a, c) :- next(a, b), !filled(b), skip(b, c).
.decl visible(a: number, b: number)
visible(a, b) :- filled(a), skip(a, b), filled(b).
.output visible
""")
def closure_from_derived_starts(n: int, random: Random) -> Data:
    filled = [0, n // 2, n]
    letters = [(i, 65 if i in filled else 32) for i in range(n + 1)]
    return {"next": chain(n), "letter": letters}, {"visible": zip(filled, filled[1:])}


@case(LEFT_LINEAR + FROM_MARKED)
def left_linear_closure(n: int, random: Random) -> Data:
    inputs, marked = marked_chain(n)
    return inputs, {"found": [(a, b) for a in marked for b in range(a + 1, n + 1)]}


@case(RIGHT_LINEAR + FROM_MARKED)
def right_linear_closure(n: int, random: Random) -> Data:
    return left_linear_closure.make(n, random)


@case(MARKED_CHAIN + "path(a, c) :- path(a, b), path(b, c).\n" + FROM_MARKED)
def doubling_closure(n: int, random: Random) -> Data:
    return left_linear_closure.make(n, random)


@case(LEFT_LINEAR + """.decl found(a: number, b: number) .output found
found(a, b) :- path(a, b), marked(b).
""")
def closure_to_derived_ends(n: int, random: Random) -> Data:
    inputs, marked = marked_chain(n)
    return inputs, {"found": [(a, b) for b in marked for a in range(b)]}


@case(LEFT_LINEAR + """.decl unseen(a: number, b: number) .output unseen
unseen(a, b) :- marked(a), tag(b, _), !path(a, b).
""")
def negated_closure(n: int, random: Random) -> Data:
    inputs, marked = marked_chain(n)
    return inputs, {"unseen": [(a, b) for a in marked for b in range(a + 1)]}


@case(LEFT_LINEAR + """.decl reach(a: number, vertices: number) .output reach
reach(a, n) :- marked(a), n = count : path(a, _).
""")
def counted_closure(n: int, random: Random) -> Data:
    inputs, marked = marked_chain(n)
    return inputs, {"reach": [(a, n - a) for a in marked]}


@case(RIGHT_LINEAR + """.decl after(b: number) .output after
after(b) :- tag(a, _), path(a, b).
""")
def closure_from_every_start(n: int, random: Random) -> Data:
    return marked_chain(n)[0], {"after": column(range(1, n + 1))}


@case("""
.decl road(a: number, b: number, length: number) .input road
.decl depot(at: number)
depot(a) :- road(a, _, _), !road(_, a, _).
.decl distance(a: number, b: number, length: number) keep min(length)
distance(a, b, l) :- road(a, b, l).
distance(a, c, d + l) :- distance(a, b, d), road(b, c, l).
.decl delivery(to: number, length: number) .output delivery
delivery(b, d) :- depot(a), distance(a, b, d).
""")
def distances_from_derived_starts(n: int, random: Random) -> Data:
    return {"road": [(a, b, 2) for a, b in chain(n)]}, {"delivery": [(i, 2 * i) for i in range(1, n + 1)]}


@case("""
.decl parent(child: symbol, parent: symbol) .input parent
.decl youngest(person: symbol)
youngest(m) :- m = max c : parent(c, _).
.decl cousin(a: symbol, b: symbol)
cousin(a, b) :- parent(a, p), parent(b, p).
cousin(a, b) :- parent(a, p), cousin(p, q), parent(b, q).
.decl peer(person: symbol) .output peer
peer(b) :- youngest(a), cousin(a, b).
""")
def same_generation(n: int, random: Random) -> Data:
    """A binary tree, numbered as a heap from 1."""
    return ({"parent": [(word(i), word(i // 2)) for i in range(2, n + 1)]},
            {"peer": column(map(word, range(1 << n.bit_length() - 1, n + 1)))})


@case("""
.decl flow(a: number, b: number) .input flow
.decl exit(block: number)
exit(b) :- flow(_, b), !flow(b, _).
.decl immediate(block: number, dominator: number) .input immediate
.decl dominates(a: number, b: number)
dominates(b, b) :- flow(b, _) ; flow(_, b).
dominates(a, c) :- dominates(a, b), immediate(c, b).
.decl unavoidable(block: number) .output unavoidable
unavoidable(a) :- exit(e), dominates(a, e).
""")
def dominators_of_the_exit(n: int, random: Random) -> Data:
    """A row of diamonds."""
    tops = range(0, n, 3)
    return ({"flow": [(t + a, t + b) for t in tops for a, b in ((0, 1), (0, 2), (1, 3), (2, 3))],
             "immediate": [(t + a, t) for t in tops for a in (1, 2, 3)]},
            {"unavoidable": column(range(0, n + 3, 3))})
