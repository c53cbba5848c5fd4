"""Counts of the rows beyond a bound: ranks, medians and the best few of a group."""
from bisect import bisect_left, bisect_right
from random import Random

from bench.growth.case import Data, ascending, case, column, word

SCORES = """
.decl score(who: number, points: number)
.input score
"""


def smaller_before(values: list[int]) -> list[int]:
    """For each value of a permutation of range(n), how many smaller ones precede it. By a Fenwick tree."""
    tree, counts = [0] * (len(values) + 1), []
    for value in values:
        count, node = 0, value
        while node:
            count, node = count + tree[node], node & (node - 1)
        counts.append(count)
        node = value + 1
        while node < len(tree):
            tree[node] += 1
            node += node & -node
    return counts


@case(SCORES + """.decl place(who: number, ahead: number)
place(w, n) :- score(w, p), n = count : { score(_, q), q > p }.
.output place
""")
def ranking(n: int, random: Random) -> Data:
    rows = list(enumerate(random.sample(range(50 * n), n)))
    return {"score": rows}, {"place": [(w, i) for i, (w, _) in enumerate(sorted(rows, key=lambda row: -row[1]))]}


@case(SCORES + """.decl position(who: number, at: number) .output position
position(w, a + b) :- score(w, p), a = count : { score(_, q), q < p }, b = count : { score(v, p), v < w }.
""")
def row_number_with_ties(n: int, random: Random) -> Data:
    rows = [(w, random.randrange(5)) for w in range(n)]
    return {"score": rows}, {"position": [(w, i) for i, (w, _) in enumerate(sorted(rows, key=lambda row: row[1]))]}


@case(SCORES + """.decl member(who: number) .input member
.decl place(who: number, ahead: number) .output place
place(w, n) :- score(w, p), n = count : { score(v, q), member(v), q > p }.
""")
def rank_among_a_join(n: int, random: Random) -> Data:
    points = [random.randrange(n) for _ in range(n)]
    members = sorted(points[::2])
    return ({"score": enumerate(points), "member": column(range(0, n, 2))},
            {"place": [(w, len(members) - bisect_right(members, p)) for w, p in enumerate(points)]})


@case("""
.decl name(text: symbol) .input name
.decl tagged(text: symbol)
tagged(cat("#", t)) :- name(t).
.decl numbered(text: symbol, index: number) .output numbered
numbered(t, count : { tagged(u), u < t }) :- tagged(t).
""")
def numbering_computed_symbols(n: int, random: Random) -> Data:
    return {"name": column(map(word, random.sample(range(n), n)))}, {"numbered": [(f"#{word(i)}", i) for i in range(n)]}


@case("""
.decl lap(id: number, track: symbol, seconds: float) .input lap
.decl podium(id: number) .output podium
podium(id) :- lap(id, k, s), count : { lap(_, k, t), t < s } < 3.
""")
def top_three_in_few_groups(n: int, random: Random) -> Data:
    times = random.sample(range(n), n)
    podium = [i for track in range(3) for i in sorted(range(track, n, 3), key=times.__getitem__)[:3]]
    return {"lap": [(i, word(i % 3), t / 8) for i, t in enumerate(times)]}, {"podium": column(podium)}


@case("""
.decl sample(value: unsigned) .input sample
.decl median(value: unsigned) .output median
median(m) :- sample(m), below = count : { sample(x), x < m }, above = count : { sample(y), y > m }, below = above.
""")
def median(n: int, random: Random) -> Data:
    values = [2 ** 63 - n + value for value in ascending(n | 1, random)]
    return {"sample": column(values)}, {"median": [(values[n // 2],)]}


@case("""
.decl item(at: number, value: number) .input item
.decl passed(at: number, smaller: number) .output passed
passed(i, n) :- item(i, a), n = count : { item(j, b), j < i, b < a }.
""")
def count_under_two_bounds(n: int, random: Random) -> Data:
    values = random.sample(range(n), n)
    return {"item": enumerate(values)}, {"passed": enumerate(smaller_before(values))}


@case("""
.decl call(id: number, start: number, end: number) .input call
.decl load(id: number, calls: number) .output load
load(id, n) :- call(id, t, _), n = count : { call(_, s, e), s <= t, t < e }.
""")
def intervals_open_at_a_point(n: int, random: Random) -> Data:
    calls = [(i, s, s + random.randint(1, 5 * n)) for i, s in enumerate(ascending(n, random))]
    ends = sorted(end for _, _, end in calls)
    return {"call": calls}, {"load": [(i, i + 1 - bisect_right(ends, s)) for i, s, _ in calls]}


@case("""
.decl bucket(low: float, high: float)
.decl value(x: float)
.input bucket, value
.decl filled(low: number, values: number) .output filled
filled(to_number(l), n) :- bucket(l, h), n = count : { value(x), l <= x, x < h }.
""")
def count_in_wide_ranges(n: int, random: Random) -> Data:
    values = [value / 4 for value in ascending(n, random, 4)]
    buckets = [(low, low + random.randrange(n)) for low in range(n)]
    return ({"bucket": buckets, "value": column(values)},
            {"filled": [(low, bisect_left(values, high) - bisect_left(values, low)) for low, high in buckets]})


@case("""
.decl visit(day: number, user: number) .input visit
.decl first(user: number, day: number)
first(u, d) :- visit(_, u), d = min e : visit(e, u).
.decl audience(day: number, users: number) .output audience
audience(d, n) :- visit(d, _), n = count : { first(_, e), e <= d }.
""")
def running_distinct_count(n: int, random: Random) -> Data:
    users = [random.randrange(n // 2) for _ in range(n)]
    firsts = sorted({user: day for day, user in reversed(list(enumerate(users)))}.values())
    return {"visit": enumerate(users)}, {"audience": [(day, bisect_right(firsts, day)) for day in range(n)]}
