"""The least or greatest value beyond a bound: successors, as-of joins, sessions and islands."""
from bisect import bisect_left, bisect_right
from itertools import accumulate
from random import Random

from bench.growth.case import Data, ascending, case, column, date, word

STAMPS = """
.decl stamp(t: number)
.input stamp
"""


def runs(values: list[int], gap: int) -> list[list[int]]:
    """Splits ascending values wherever two are more than `gap` apart."""
    found = [values[:1]]
    for before, value in zip(values, values[1:]):
        if value - before > gap:
            found.append([])
        found[-1].append(value)
    return found


@case(STAMPS + """.decl after(t: number, next: number)
after(t, u) :- stamp(t), u = min x : { stamp(x), x > t }.
.output after
""")
def successor(n: int, random: Random) -> Data:
    stamps = ascending(n, random, 50)
    return {"stamp": column(stamps)}, {"after": zip(stamps, stamps[1:])}


@case(STAMPS + """.decl after(t: number, next: number) .output after
after(t, u) :- stamp(t), stamp(u), t < u, 0 = count : { stamp(x), t < x, x < u }.
""")
def successor_by_nothing_between(n: int, random: Random) -> Data:
    return successor.make(n, random)


@case(STAMPS + """.decl after(t: number, next: number) keep min(next) .output after
after(t, u) :- stamp(t), stamp(u), t < u.
""")
def successor_by_keep(n: int, random: Random) -> Data:
    return successor.make(n, random)


@case("""
.decl entry(name: symbol) .input entry
.decl before(name: symbol, previous: symbol) .output before
before(a, b) :- entry(a), b = max x : { entry(x), a > x }.
""")
def predecessor_of_symbols(n: int, random: Random) -> Data:
    names = [word(i) for i in ascending(n, random)]
    return {"entry": column(random.sample(names, n))}, {"before": zip(names[1:], names)}


@case("""
.decl quote(stock: symbol, at: float, price: number)
.decl trade(id: number, stock: symbol, at: float)
.input quote, trade
.decl paid(id: number, price: number) .output paid
paid(id, p) :- trade(id, s, t), _latest = max u : { quote(s, u, p), u <= t }.
""")
def as_of_join_with_a_witness(n: int, random: Random) -> Data:
    quotes = [ascending(n // 2, random) for _ in range(2)]
    trades = list(enumerate(ascending(n, random, 5)))
    return ({"quote": [(word(stock), u / 4, u % 97) for stock in range(2) for u in quotes[stock]],
             "trade": [(i, word(i % 2), t / 4) for i, t in trades]},
            {"paid": [(i, quotes[i % 2][place - 1] % 97) for i, t in trades
                      if (place := bisect_right(quotes[i % 2], t))]})


@case("""
.decl departure(at: symbol, train: number)
.decl cancelled(train: number)
.decl arrival(at: symbol)
.input departure, cancelled, arrival
.decl connection(arrival: symbol, departure: symbol) .output connection
connection(a, d) :- arrival(a), d = min x : { departure(x, train), !cancelled(train), x >= a }.
""")
def next_that_passes_a_test(n: int, random: Random) -> Data:
    """The first half of the trains is cancelled."""
    departures, arrivals = ascending(n, random), ascending(n, random)
    running = departures[n // 2:]
    return ({"departure": [(date(t), i) for i, t in enumerate(departures)], "cancelled": column(range(n // 2)),
             "arrival": column(map(date, arrivals))},
            {"connection": [(date(a), date(running[bisect_left(running, a)])) for a in arrivals if a <= running[-1]]})


@case("""
.decl label, use(address: unsigned)
.input label, use
.decl offset(address: unsigned, bytes: unsigned) .output offset
offset(a, d) :- use(a), d = min a - l : { label(l), l <= a }.
""")
def least_difference(n: int, random: Random) -> Data:
    labels, uses = ascending(n, random), ascending(n, random)
    return ({"label": column(labels), "use": column(uses)},
            {"offset": [(a, a - labels[bisect_right(labels, a) - 1]) for a in uses if a >= labels[0]]})


@case("""
.decl house, well(at: number)
.input house, well
.decl walk(house: number, distance: number) .output walk
walk(h, d) :- house(h), d = min abs(w - h) : well(w).
""")
def nearest_value(n: int, random: Random) -> Data:
    houses, wells = ascending(n, random), ascending(n, random)
    places = [(h, bisect_left(wells, h)) for h in houses]
    return ({"house": column(houses), "well": column(wells)},
            {"walk": [(h, min(abs(w - h) for w in wells[max(0, place - 1):place + 1])) for h, place in places]})


@case("""
.decl heat(day: number, degrees: number) .input heat
.decl warmer(day: number, later: number) .output warmer
warmer(d, w) :- heat(d, t), w = min e : { heat(e, u), e > d, u > t }.
""")
def next_greater_value(n: int, random: Random) -> Data:
    """It cools for the first half of the days, so that the next warmer one is far off."""
    heat = [abs(n // 2 - day) + random.randrange(3) for day in range(n)]
    waiting: list[int] = []
    warmer = []
    for day, degrees in enumerate(heat):
        while waiting and heat[waiting[-1]] < degrees:
            warmer.append((waiting.pop(), day))
        waiting.append(day)
    return {"heat": enumerate(heat)}, {"warmer": warmer}


@case("""
.decl present(day: number) .input present
.decl streak(first: number, last: number) .output streak
streak(a, b) :- present(a), !present(a - 1), b = min d : { present(d), !present(d + 1), d >= a }.
""")
def gaps_and_islands(n: int, random: Random) -> Data:
    days = ascending(n, random, 2)
    return {"present": column(days)}, {"streak": [(run[0], run[-1]) for run in runs(days, 1)]}


@case("""
.decl click(user: number, at: number) .input click
.decl opens(user: number, at: number)
opens(u, t) :- click(u, t), 0 = count : { click(u, s), s < t, s >= t - 15 }.
.decl session(user: number, at: number, start: number) .output session
session(u, t, s) :- click(u, t), s = max o : { opens(u, o), o <= t }.
""")
def sessions(n: int, random: Random) -> Data:
    clicks = [ascending(n // 2, random) for _ in range(2)]
    return ({"click": [(user, t) for user in range(2) for t in clicks[user]]},
            {"session": [(user, t, run[0]) for user in range(2) for run in runs(clicks[user], 15) for t in run]})


@case("""
.decl job(start: number) .input job
.decl chosen(start: number) .output chosen
chosen(s) :- s = min x : job(x).
chosen(s) :- chosen(t), s = min x : { job(x), x >= t + 15 }.
""")
def successor_in_a_recursion(n: int, random: Random) -> Data:
    starts = ascending(n, random)
    chosen = starts[:1]
    for start in starts:
        if start >= chosen[-1] + 15:
            chosen.append(start)
    return {"job": column(starts)}, {"chosen": column(chosen)}


@case("""
.decl trade(at: number) .input trade
.decl quote(at: number, price: number) .input quote
.decl priced(at: number, since: number, price: number) keep max(since, price) .output priced
priced(t, s, p) :- trade(t), quote(s, p), s <= t.
""")
def as_of_join_by_keep(n: int, random: Random) -> Data:
    quotes = [(10 * i, random.randrange(100)) for i in range(n)]
    return ({"trade": column(at + 3 for at, _ in quotes), "quote": quotes + [(at, -1) for at, _ in quotes]},
            {"priced": [(at + 3, at, price) for at, price in quotes]})


@case("""
.decl level(day: number, height: number) .input level
.decl record(day: number, height: number) keep max(height) .output record
record(d, h) :- level(d, _), level(e, h), e <= d.
""")
def running_maximum_by_keep(n: int, random: Random) -> Data:
    heights = [random.randrange(day + 1) for day in range(n)]
    return {"level": enumerate(heights)}, {"record": enumerate(accumulate(heights, max))}
