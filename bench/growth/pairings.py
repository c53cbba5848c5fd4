"""Relations of all pairs that pass an inequality, of which the readers need little."""
from random import Random

from bench.growth.case import Data, ascending, case, column, word
from bench.growth.ranks import SCORES, ranking
from bench.growth.seeks import STAMPS, successor

EARLIER = STAMPS + """.decl earlier(t: number, u: number)
earlier(t, u) :- stamp(t), stamp(u), t < u.
"""
AFTER = ".decl after(t: number, next: number) .output after\n"


@case(SCORES + """.decl beats(winner: number, loser: number)
beats(v, w) :- score(v, p), score(w, q), p > q.
.decl place(who: number, ahead: number) .output place
place(w, n) :- score(w, _), n = count : beats(_, w).
""")
def rank_by_counting_pairs(n: int, random: Random) -> Data:
    return ranking.make(n, random)


@case(EARLIER + AFTER + "after(t, u) :- stamp(t), u = min x : earlier(t, x).\n")
def successor_among_pairs(n: int, random: Random) -> Data:
    return successor.make(n, random)


@case(EARLIER + """.decl ends(first: number, last: number) .output ends
ends(t, u) :- stamp(t), !earlier(_, t), stamp(u), !earlier(u, _).
""")
def ends_by_missing_pairs(n: int, random: Random) -> Data:
    stamps = ascending(n, random)
    return {"stamp": column(stamps)}, {"ends": [(stamps[0], stamps[-1])]}


@case(STAMPS + AFTER + """.decl apart(t: number, u: number)
apart(t, u) :- stamp(t), stamp(u), stamp(x), t < x, x < u.
after(t, u) :- stamp(t), stamp(u), t < u, !apart(t, u).
""")
def successor_by_negation(n: int, random: Random) -> Data:
    return successor.make(n, random)


@case(EARLIER + AFTER + """.decl apart(t: number, u: number)
apart(t, u) :- earlier(t, x), earlier(x, u).
after(t, u) :- earlier(t, u), !apart(t, u).
""")
def successor_by_transitive_reduction(n: int, random: Random) -> Data:
    return successor.make(n, random)


@case("""
.decl entry(list: number, name: symbol) .input entry
.decl above(list: number, a: symbol, b: symbol)
above(k, a, b) :- entry(k, a), entry(k, b), a > b.
.decl previous(list: number, name: symbol, before: symbol) .output previous
previous(k, a, b) :- above(k, a, b), 0 = count : { above(k, a, c), above(k, c, b) }.
""")
def predecessor_in_each_list(n: int, random: Random) -> Data:
    rows = [(i % 3, word(number)) for i, number in enumerate(ascending(n, random))]
    return {"entry": rows}, {"previous": [(*row, before) for (_, before), row in zip(rows, rows[3:])]}


@case("""
.decl trade(at: float) .input trade
.decl quote(at: float, price: number) .input quote
.decl paid(at: float, price: number) .output paid
paid(t, p) :- trade(t), quote(q, p), q <= t, 0 = count : { quote(x, _), x <= t, q < x }.
""")
def latest_by_nothing_later(n: int, random: Random) -> Data:
    quotes = [(at + 0.25, random.randrange(100)) for at in ascending(n, random)]
    paid = [(at + 0.5, price) for at, price in quotes]
    return {"quote": quotes, "trade": column(at for at, _ in paid)}, {"paid": paid}
