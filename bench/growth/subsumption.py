"""Subsumption with many rows that survive, or many rows under one key."""
from random import Random

from bench.growth.case import Data, ascending, case, chain, column, date, word


def offers(n: int, random: Random) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Pairs, and the many of them that no other is at or below in both columns."""
    given = sorted((p, 10 * n - p + random.randrange(100)) for p in random.sample(range(10 * n), n))
    front = given[:1]
    for offer in given:
        if offer[1] < front[-1][1]:
            front.append(offer)
    return given, front


@case("""
.decl given(price: number, hours: number)
.input given
.decl offer(price: number, hours: number)
offer(p, h) :- given(p, h).
offer(p1, h1) <= offer(p2, h2) :- p2 <= p1, h2 <= h1.
.output offer
""")
def pareto_front(n: int, random: Random) -> Data:
    given, front = offers(n, random)
    return {"given": given}, {"offer": front}


@case("""
.decl hotel(id: number, city: symbol, price: float, rating: unsigned) .input hotel
hotel(_, c, p1, r1) <= hotel(_, c, p2, r2) :- p1 > p2, r1 <= r2.
.decl choice(id: number, city: symbol) .output choice
choice(i, c) :- hotel(i, c, _, _).
""")
def pareto_front_in_few_groups(n: int, random: Random) -> Data:
    cities = {word(city): offers(n // 2, random) for city in range(2)}
    return ({"hotel": [(p, city, p / 4, 20 * n - h) for city, (given, _) in cities.items() for p, h in given]},
            {"choice": [(p, city) for city, (_, front) in cities.items() for p, _ in front]})


@case("""
.decl given(price: number, hours: number) .input given
.decl beaten(price: number, hours: number)
beaten(p, h) :- given(p, h), given(q, g), q <= p, g <= h, (q < p ; g < h).
.decl offer(price: number, hours: number) .output offer
offer(p, h) :- given(p, h), !beaten(p, h).
""")
def pareto_front_by_negation(n: int, random: Random) -> Data:
    return pareto_front.make(n, random)


@case("""
.decl design(cost: number, weight: number, noise: number) .input design .output design
design(c1, w1, n1) <= design(c2, w2, n2) :- c2 <= c1, w2 <= w1, n2 <= n1.
""")
def pareto_front_of_three_columns(n: int, random: Random) -> Data:
    """Rows with one sum cannot beat each other, and each beats its shadow."""
    front = [(c, w, 10 * n - c - w) for c in ascending(n // 2, random) for w in [random.randrange(5 * n)]]
    return {"design": front + [(c + 1, w, noise + 1) for c, w, noise in front]}, {"design": front}


@case("""
.decl period(first: symbol, last: symbol) .input period .output period
period(a, b) <= period(c, d) :- c <= a, b <= d.
""")
def widest_periods(n: int, random: Random) -> Data:
    given, front = offers(n, random)
    return ({"period": [(date(p), date(11 * n - h)) for p, h in given]},
            {"period": [(date(p), date(11 * n - h)) for p, h in front]})


@case("""
.decl bid(item: number, bidder: number, price: number) .input bid .output bid
bid(i, _, p) <= bid(i, _, q) :- p < q.
""")
def best_with_ties(n: int, random: Random) -> Data:
    bids = [(i % 2, i, random.randrange(3)) for i in range(n)]
    return {"bid": bids}, {"bid": [bid for bid in bids if bid[2] == 2]}


@case("""
.decl revision(page: number, at: symbol, author: number) .input revision .output revision
revision(p, s, _) <= revision(p, t, _) :- t > s.
""")
def latest_of_many_rows(n: int, random: Random) -> Data:
    revisions = [(i % 2, date(i), random.randrange(n)) for i in range(n)]
    return {"revision": revisions}, {"revision": revisions[-2:]}


@case("""
.decl entry(id: number, major: number, minor: number) .input entry .output entry
entry(_, a, b) <= entry(_, c, d) :- a < c ; a = c, b < d.
""")
def best_by_two_columns_in_turn(n: int, random: Random) -> Data:
    entries = [(i, i % 2, i // 2) for i in range(n)]
    return {"entry": entries}, {"entry": [max(entries, key=lambda entry: entry[1:])]}


@case("""
.decl step(a: number, b: number) .input step
.decl state(spent: number, gained: number)
state(0, 0).
state(b, g + 2), state(b, g + 1) :- state(a, g), step(a, b).
state(s1, g1) <= state(s2, g2) :- s2 <= s1, g2 >= g1.
.decl gain(gained: number) .output gain
gain(g) :- state(_, g).
""")
def pareto_front_in_a_recursion(n: int, random: Random) -> Data:
    return {"step": chain(n)}, {"gain": column(range(0, 2 * n + 1, 2))}
