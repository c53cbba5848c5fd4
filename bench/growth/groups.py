"""Aggregates that many rows ask of one group, and large classes of an equivalence."""
from collections import Counter
from random import Random

from bench.growth.case import Data, case, chain, column, word

CLASSES = """
.decl link(a: number, b: number)
.input link
.decl same(a: number, b: number) eqrel
same(a, b) :- link(a, b).
"""
STAFF = """
.decl staff(id: number, team: symbol, pay: number) .input staff
"""


def two_classes(n: int, random: Random) -> list[tuple[int, int]]:
    """Links the even numbers below n, and the odd ones."""
    return [(i, random.randrange(i % 2, i, 2)) for i in range(2, n)]


def staff(n: int, random: Random) -> tuple[list[tuple[int, str, int]], Counter[str], Counter[str]]:
    """The rows of three teams, and each team's size and total pay."""
    rows = [(i, word(i % 3), random.randrange(10 ** 6)) for i in range(n)]
    totals: Counter[str] = Counter()
    for _, team, pay in rows:
        totals[team] += pay
    return rows, Counter(team for _, team, _ in rows), totals


@case(CLASSES + """.decl leader(a: number, least: number)
leader(a, m) :- same(a, a), m = min b : same(a, b).
.output leader
""")
def class_leader(n: int, random: Random) -> Data:
    return {"link": [(i, random.randrange(i)) for i in range(1, n)]}, {"leader": [(i, 0) for i in range(n)]}


@case(CLASSES + """.decl size(a: number, members: number) .output size
size(a, n) :- link(a, _), n = count : same(_, a).
""")
def class_size(n: int, random: Random) -> Data:
    return {"link": two_classes(n, random)}, {"size": [(i, (n + 1 - i % 2) // 2) for i in range(2, n)]}


@case(CLASSES + """.decl name(a: number, text: symbol) .input name
.decl title(a: number, text: symbol) .output title
title(a, m) :- name(a, _), m = max t : { same(a, b), name(b, t) }.
""")
def greatest_name_in_a_class(n: int, random: Random) -> Data:
    return ({"link": two_classes(n, random), "name": [(i, word(n - i)) for i in range(n)]},
            {"title": [(i, word(n - i % 2)) for i in range(n)]})


@case(CLASSES + """.decl follower(a: number)
follower(a) :- same(a, b), b < a.
.decl leader(a: number) .output leader
leader(a) :- same(a, _), !follower(a).
""")
def class_leader_by_negation(n: int, random: Random) -> Data:
    return {"link": two_classes(n, random)}, {"leader": [(0,), (1,)]}


@case(CLASSES + """.decl leader(a: number, least: number) keep min(least) .output leader
leader(a, b) :- same(a, b).
""")
def class_leader_by_keep(n: int, random: Random) -> Data:
    return {"link": two_classes(n, random)}, {"leader": [(i, i % 2) for i in range(n)]}


@case(CLASSES + """.decl secret(a: number) .input secret
.decl tainted(a: number) .output tainted
tainted(b) :- secret(a), same(a, b).
""")
def classes_with_a_marked_member(n: int, random: Random) -> Data:
    return {"link": two_classes(n, random), "secret": column(range(0, n, 4))}, {"tainted": column(range(0, n, 2))}


@case("""
.decl last(i: number)
.input last
.decl step(a: number, b: number)
step(i, i + 1) :- last(n), i = range(0, n).
.decl same(a: number, b: number) eqrel
same(0, 0).
same(0, c) :- same(0, b), step(b, c).
.decl member(a: number)
member(a) :- same(0, a).
.output member
""")
def class_along_a_chain(n: int, random: Random) -> Data:
    return {"last": [(n,)]}, {"member": column(range(n + 1))}


@case("""
.decl step(a: number, b: number) .input step
.decl same(a: number, b: number) eqrel
same(0, 0).
same(a, b) :- same(a, a), step(a, b).
.decl member(a: number) .output member
member(a) :- same(a, 0).
""")
def class_grown_from_its_members(n: int, random: Random) -> Data:
    return {"step": chain(n)}, {"member": column(range(n + 1))}


@case("""
.decl points(pointer: number, target: number) .input points
.decl same(a: number, b: number) eqrel
same(0, 1).
same(x, y) :- same(p, q), points(p, x), points(q, y).
.decl partner(a: number) .output partner
partner(a) :- points(a, _), same(a, a + 1).
""")
def unification(n: int, random: Random) -> Data:
    """Each superstep makes one more class of two."""
    return {"points": [(i, i + 2) for i in range(n)]}, {"partner": column(range(0, n, 2))}


@case(STAFF + """.decl above(id: number) .output above
above(i) :- staff(i, t, p), m = mean q : staff(_, t, q), to_float(p) > m.
""")
def above_the_group_mean(n: int, random: Random) -> Data:
    rows, sizes, totals = staff(n, random)
    return {"staff": rows}, {"above": column(i for i, team, pay in rows if pay * sizes[team] > totals[team])}


@case(STAFF + """.decl rest(id: number, pay: number) .output rest
rest(i, s) :- staff(i, t, _), s = sum p : { staff(j, t, p), j != i }.
""")
def total_of_the_others(n: int, random: Random) -> Data:
    rows, _, totals = staff(n, random)
    return {"staff": rows}, {"rest": [(i, totals[team] - pay) for i, team, pay in rows]}


@case(STAFF + """.decl peers(id: number, n: number) .output peers
peers(i, n) :- staff(i, _, p), n = count : { staff(_, _, q), q / 500000 = p / 500000 }.
""")
def size_of_a_computed_group(n: int, random: Random) -> Data:
    rows, _, _ = staff(n, random)
    sizes = Counter(pay // 500_000 for _, _, pay in rows)
    return {"staff": rows}, {"peers": [(i, sizes[pay // 500_000]) for i, _, pay in rows]}


@case(STAFF + """.decl boss(id: number, boss: number) .output boss
boss(i, b) :- staff(i, t, _), _top = max p : staff(b, t, p).
""")
def witness_of_a_group(n: int, random: Random) -> Data:
    return {"staff": [(i, word(i % 3), n - i) for i in range(n)]}, {"boss": [(i, i % 3) for i in range(n)]}


@case("""
.decl link(a: number, b: number) .input link
.decl same(a: number, b: number) eqrel
same(a, b) :- link(a, b).
.decl team(member: number, team: number) .input team
.decl known, reached(member: number, team: number) .output known, reached
known(a, t) :- same(a, b), team(b, t).
reached(0, 7).
reached(b, t) :- reached(a, t), same(a, b).
""")
def attributes_of_a_class(n: int, random: Random) -> Data:
    return ({"link": [(i, random.randrange(i)) for i in range(1, n)], "team": [(i, i % 3) for i in range(n)]},
            {"known": [(i, team) for i in range(n) for team in range(3)], "reached": [(i, 7) for i in range(n)]})
