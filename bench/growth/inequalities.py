"""Joins on inequalities: points in intervals, overlaps, bands, and tests that some row exists."""
from bisect import bisect_left, bisect_right
from random import Random

from bench.growth.case import Data, ascending, case, column, date, word


def within(values: list[int], least: int, greatest: int) -> list[int]:
    return values[bisect_left(values, least):bisect_right(values, greatest)]


def bookings(n: int, random: Random) -> tuple[list[tuple[int, int, int]], list[tuple[int, int]]]:
    """Short intervals and one that spans them all, and the pairs that overlap, both ways round."""
    rows = [(i, s, s + random.randint(1, 9)) for i, s in enumerate(ascending(n, random))]
    pairs = [(a, b) for a, _, end in rows for b, start, _ in rows[a + 1:a + 10] if start < end]
    pairs += [(n, i) for i in range(n)]
    return [*rows, (n, -1, 11 * n)], pairs + [(b, a) for a, b in pairs]


@case("""
.decl period(first: symbol, last: symbol)
.decl event(at: symbol)
.input period, event
.decl during(at: symbol, first: symbol)
during(t, a) :- event(t), period(a, b), a <= t, t <= b.
.output during
""")
def dates_in_periods(n: int, random: Random) -> Data:
    events = random.sample(range(10 * n), n)
    return ({"period": [(date(10 * i), date(10 * i + 5)) for i in range(n)], "event": column(map(date, events))},
            {"during": [(date(t), date(t - t % 10)) for t in events if t % 10 <= 5]})


@case("""
.decl shelf(first: number, last: number)
.decl book(code: number)
.input shelf, book
.decl bounds(first: symbol, last: symbol)
bounds(to_string(a), to_string(b)) :- shelf(a, b).
.decl label(text: symbol)
label(cat(to_string(c), "x")) :- book(c).
.decl placed(text: symbol, first: symbol) .output placed
placed(t, a) :- bounds(a, b), label(t), b > t, t >= a.
""")
def computed_symbols_in_ranges(n: int, random: Random) -> Data:
    base = 10 ** 8
    codes = [base + code for code in ascending(n, random)]
    return ({"shelf": [(base + 10 * i, base + 10 * i + 5) for i in range(n)], "book": column(codes)},
            {"placed": [(f"{code}x", code - code % 10) for code in codes if code % 10 < 5]})


@case("""
.decl network(id: number, first: unsigned, size: unsigned)
.decl visit(address: unsigned)
.input network, visit
.decl origin(address: unsigned, network: number) .output origin
origin(a, id) :- visit(a), network(id, first, size), a >= first, a < first + size.
""")
def addresses_in_networks(n: int, random: Random) -> Data:
    base = 2 ** 63 - 128 * n
    visits = ascending(n, random, 256)
    networks = [*((i, base + 256 * i, 128) for i in range(n)), (-1, base, 256 * n)]
    origins = [(base + a, a // 256) for a in visits if a % 256 < 128] + [(base + a, -1) for a in visits]
    return {"network": networks, "visit": column(base + a for a in visits)}, {"origin": origins}


@case("""
.decl shift(start: number, end: number)
.decl call(at: number)
.input shift, call
.decl covered(at: number)
covered(t) :- call(t), shift(s, e), s <= t, t < e.
.decl missed(at: number) .output missed
missed(t) :- call(t), !covered(t).
""")
def points_in_no_interval(n: int, random: Random) -> Data:
    """Half of the points lie in many intervals each."""
    calls = ascending(n, random, 4)
    return ({"shift": [(i, i + n) for i in range(n)], "call": column(calls)},
            {"missed": column(t for t in calls if t >= 2 * n - 1)})


@case("""
.decl booking(id: number, start: number, end: number)
.input booking
.decl clash(a: number, b: number)
clash(a, b) :- booking(a, s1, e1), booking(b, s2, e2), s1 < e2, s2 < e1, a != b.
.output clash
""")
def overlap(n: int, random: Random) -> Data:
    rows, pairs = bookings(n, random)
    return {"booking": rows}, {"clash": pairs}


@case("""
.decl stay(id: number, room: number, from: symbol, to: symbol) .input stay
.decl clash(a: number, b: number) .output clash
clash(a, b) :- stay(a, r, s1, e1), stay(b, r, s2, e2), !(e1 <= s2 ; e2 <= s1), a < b.
""")
def overlap_of_dates_in_few_groups(n: int, random: Random) -> Data:
    rows, pairs = bookings(n, random)
    return ({"stay": [(i, i % 2, date(s), date(e)) for i, s, e in rows]},
            {"clash": [(a, b) for a, b in pairs if a < b and a % 2 == b % 2]})


@case("""
.decl span(id: number, low: float, high: float) .input span
.decl meet(a: number, b: number) .output meet
meet(a, b) :- span(a, l1, h1), span(b, l2, h2), max(l1, l2) < min(h1, h2), a != b.
""")
def overlap_by_min_and_max(n: int, random: Random) -> Data:
    rows, pairs = bookings(n, random)
    return {"span": [(i, s / 4, e / 4) for i, s, e in rows]}, {"meet": pairs}


@case("""
.decl scope(id: number, open: number, close: number) .input scope
.decl encloses(outer: number, inner: number) .output encloses
encloses(a, b) :- scope(a, o1, c1), scope(b, o2, c2), o1 < o2, c2 < c1.
""")
def nested_intervals(n: int, random: Random) -> Data:
    scopes = [(i, 10 * (i // 2) + i % 2, 10 * (i // 2) + 9 - i % 2) for i in range(n)]
    return ({"scope": [*scopes, (n, -1, 10 * n)]},
            {"encloses": [(i - 1, i) for i in range(1, n, 2)] + [(n, i) for i in range(n)]})


@case("""
.decl sent, seen(at: number)
.input sent, seen
.decl near(a: number, b: number) .output near
near(a, b) :- sent(a), seen(b), abs(a - b) <= 5.
""")
def band_by_abs(n: int, random: Random) -> Data:
    sent, seen = ascending(n, random), ascending(n, random)
    return {"sent": column(sent), "seen": column(seen)}, {"near": [(a, b) for a in sent
                                                                   for b in within(seen, a - 5, a + 5)]}


@case("""
.decl click(user: symbol, at: number) .input click
.decl soon(user: symbol, a: number, b: number) .output soon
soon(u, a, b) :- click(u, a), click(u, b), a < b, b - a <= 30.
""")
def band_by_difference_in_few_groups(n: int, random: Random) -> Data:
    clicks = {word(user): ascending(n // 2, random, 20) for user in range(2)}
    return ({"click": [(user, a) for user, times in clicks.items() for a in times]},
            {"soon": [(user, a, b) for user, times in clicks.items() for a in times
                      for b in within(times, a + 1, a + 30)]})


@case("""
.decl peak, known(id: number, mass: float)
.input peak, known
.decl fits(peak: number, known: number) .output fits
fits(p, k) :- peak(p, x), known(k, y), abs(x - y) < 0.6.
""")
def band_of_floats(n: int, random: Random) -> Data:
    peaks, known = ascending(n, random), ascending(n, random)
    return ({"peak": [(p, p / 8) for p in peaks], "known": [(k, k / 8) for k in known]},
            {"fits": [(p, k) for p in peaks for k in within(known, p - 4, p + 4)]})


@case("""
.decl cell(x: number, y: number) .input cell
.decl touches(x: number, y: number, u: number, v: number) .output touches
touches(x, y, u, v) :- cell(x, y), cell(u, v), u >= x - 1, u <= x + 1, v >= y - 1, v <= y + 1.
""")
def neighbours_in_a_plane(n: int, random: Random) -> Data:
    """The cells lie along both axes, so that neither coordinate alone is selective."""
    cells = {cell for at in ascending(n // 2, random, 3) for cell in ((at, 0), (0, at))}
    return {"cell": cells}, {"touches": [(x, y, u, v) for x, y in cells for u in (x - 1, x, x + 1)
                                         for v in (y - 1, y, y + 1) if (u, v) in cells]}


@case("""
.decl version(package: number, name: symbol) .input version
.decl outdated(package: number, name: symbol)
outdated(p, a) :- version(p, a), version(p, b), a < b.
.decl newest(package: number, name: symbol) .output newest
newest(p, a) :- version(p, a), !outdated(p, a).
""")
def greatest_by_negation(n: int, random: Random) -> Data:
    return {"version": [(i % 3, word(i)) for i in range(n)]}, {"newest": [(i % 3, word(i)) for i in range(n - 3, n)]}


@case("""
.decl write(id: number, variable: number, thread: number) .input write
.decl contended(id: number) .output contended
contended(a) :- write(a, v, s), write(_, v, t), s != t.
""")
def some_other_value(n: int, random: Random) -> Data:
    """Each variable is written by one thread, except for the last write to variable 1."""
    writes = [*((i, i % 2, 0) for i in range(n)), (n, 1, 1)]
    return {"write": writes}, {"contended": column(i for i, variable, _ in writes if variable == 1)}


@case("""
.decl stone(at: number) .input stone
.decl reached(at: number) .output reached
reached(0).
reached(b) :- reached(a), stone(b), a < b, b <= a + 5.
""")
def band_in_a_recursion(n: int, random: Random) -> Data:
    stones = [3 * i + random.randrange(3) for i in range(1, n)]
    return {"stone": column([*stones, 4 * n])}, {"reached": column([0, *stones])}
