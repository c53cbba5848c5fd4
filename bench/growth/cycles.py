"""Cyclic joins at a hub, where each join of two atoms is quadratic and the answer is not."""
from random import Random

from bench.growth.case import Data, case, word

FAN = """
.decl last(i: number)
.input last
.decl edge(a: number, b: number)
edge(0, i), edge(i, 0), edge(i, i + 1) :- last(n), i = range(1, n).
"""


def fan(n: int) -> list[tuple[int, int]]:
    return [edge for i in range(1, n) for edge in ((0, i), (i, 0), (i, i + 1))]


def triangles(n: int) -> list[tuple[int, int, int]]:
    return [turn for i in range(1, n - 1) for turn in ((0, i, i + 1), (i, i + 1, 0), (i + 1, 0, i))]


@case(FAN + """.decl triangle(a: number, b: number, c: number)
triangle(a, b, c) :- edge(a, b), edge(b, c), edge(c, a).
.output triangle
""")
def triangles_at_a_hub(n: int, random: Random) -> Data:
    return {"last": [(n,)]}, {"triangle": triangles(n)}


@case("""
.decl triple(subject: symbol, predicate: symbol, object: symbol) .input triple
.decl ring(a: symbol, b: symbol, c: symbol) .output ring
ring(a, b, c) :- triple(a, p, b), triple(b, p, c), triple(c, p, a).
""")
def triangles_of_triples(n: int, random: Random) -> Data:
    triples = [(word(a), "knows", word(b)) for a, b in fan(n)] + [(word(i), "likes", word(0)) for i in range(1, n)]
    return {"triple": triples}, {"ring": [tuple(map(word, triangle)) for triangle in triangles(n)]}


@case("""
.decl pays, ships, owns(a: unsigned, b: unsigned, amount: number)
.input pays, ships, owns
.decl loop(a: unsigned, b: unsigned, c: unsigned, total: number) .output loop
loop(a, b, c, x + y + z) :- pays(a, b, x), ships(b, c, y), owns(c, a, z).
""")
def triangles_of_three_relations(n: int, random: Random) -> Data:
    edges = [(a, b, a + b) for a, b in fan(n)]
    return dict.fromkeys(("pays", "ships", "owns"), edges), {"loop": [(*t, 2 * sum(t)) for t in triangles(n)]}


@case(FAN + """.decl support(a: number, b: number, triangles: number) .output support
support(a, b, n) :- edge(a, b), n = count : { edge(b, c), edge(c, a) }.
""")
def triangles_of_each_edge(n: int, random: Random) -> Data:
    closed = {(a, b) for a, b, _ in triangles(n)}
    return {"last": [(n,)]}, {"support": [(a, b, int((a, b) in closed)) for a, b in fan(n)]}


@case(FAN + """.decl closed(a: number, b: number)
closed(a, b) :- edge(a, b), edge(b, c), edge(c, a).
.decl open(a: number, b: number) .output open
open(a, b) :- edge(a, b), !closed(a, b).
""")
def edges_in_no_triangle(n: int, random: Random) -> Data:
    return {"last": [(n,)]}, {"open": set(fan(n)) - {(a, b) for a, b, _ in triangles(n)}}


@case("""
.decl given(a: number, b: number) .input given
.decl edge(a: number, b: number)
edge(a, b), edge(b, a) :- given(a, b).
.decl clique(a: number, b: number, c: number, d: number) .output clique
clique(a, b, c, d) :- edge(a, b), edge(a, c), edge(a, d), edge(b, c), edge(b, d), edge(c, d), a < b, b < c, c < d.
""")
def four_cliques_at_a_hub(n: int, random: Random) -> Data:
    """The hub is in the middle of the order, and the other vertices form triangles."""
    hub, firsts = n // 8 * 4 + 3, range(0, n, 4)
    edges = [(i + a, i + b) for i in firsts for a, b in ((0, 1), (0, 2), (1, 2))]
    return ({"given": edges + [(hub, i + a) for i in firsts for a in range(3)]},
            {"clique": [tuple(sorted((i, i + 1, i + 2, hub))) for i in firsts]})


@case(FAN + """.decl trusted(a: number, b: number) .output trusted
trusted(0, 1).
trusted(a, c) :- trusted(a, b), edge(b, c), edge(c, a), a != c.
trusted(b, 0) :- trusted(0, b).
""")
def triangles_in_a_recursion(n: int, random: Random) -> Data:
    spokes = [edge for i in range(1, n) for edge in ((0, i), (i, 0))]
    return {"last": [(n,)]}, {"trusted": spokes + [(i + 1, i) for i in range(1, n - 1)]}
