"""Joins on a computed key, and equalities that can be solved for a variable."""
from collections import Counter
from random import Random

from bench.growth.case import Data, ascending, case, column, date, word

EVENTS = """
.decl login, alarm(at: number)
.input login, alarm
"""


@case(EVENTS + """.decl same_day(a: number, b: number)
same_day(a, b) :- login(a), alarm(b), a / 86400 = b / 86400.
.output same_day
""")
def same_day(n: int, random: Random) -> Data:
    pairs = [(86400 * i + 5, 86400 * i + 9) for i in range(n)]
    return {"login": [p[:1] for p in pairs], "alarm": [p[1:] for p in pairs]}, {"same_day": pairs}


@case(EVENTS + """.decl noise(at: number, alarms: number) .output noise
noise(a, n) :- login(a), n = count : { alarm(b), b / 60 = a / 60 }.
""")
def count_in_the_same_minute(n: int, random: Random) -> Data:
    logins, alarms = ascending(n, random, 40), ascending(n, random, 40)
    counts = Counter(b // 60 for b in alarms)
    return {"login": column(logins), "alarm": column(alarms)}, {"noise": [(a, counts[a // 60]) for a in logins]}


@case("""
.decl order, refund(id: number, at: symbol)
.input order, refund
.decl same_hour(a: number, b: number) .output same_hour
same_hour(a, b) :- order(a, s), refund(b, t), substr(s, 0, 13) = substr(t, 0, 13).
""")
def same_substring(n: int, random: Random) -> Data:
    return ({"order": [(i, date(60 * i + 5)) for i in range(n)], "refund": [(-i, date(60 * i + 9)) for i in range(n)]},
            {"same_hour": [(i, -i) for i in range(n)]})


@case("""
.decl reading(id: number, sensor: symbol, at: float)
.decl alert(id: number, sensor: symbol, at: float)
.input reading, alert
.decl cause(reading: number, alert: number) .output cause
cause(r, a) :- reading(r, s, x), alert(a, s, y), floor(x) = floor(y).
""")
def same_floor_in_few_groups(n: int, random: Random) -> Data:
    return ({"reading": [(i, word(i % 2), i + 0.25) for i in range(n)],
             "alert": [(i, word(i % 3), i + 0.75) for i in range(n)]},
            {"cause": [(i, i) for i in range(n) if i % 2 == i % 3]})


@case("""
.decl read, written(address: unsigned)
.input read, written
.decl dirty(address: unsigned)
dirty(a) :- read(a), written(b), p = a bshr 12, q = b bshr 12, p = q.
.decl clean(address: unsigned) .output clean
clean(a) :- read(a), !dirty(a).
""")
def untouched_pages(n: int, random: Random) -> Data:
    read, written = ([2 ** 63 - 2048 * n + a for a in ascending(n, random, 4096)] for _ in range(2))
    pages = {b >> 12 for b in written}
    clean = [a for a in read if a >> 12 not in pages]
    return {"read": column(read), "written": column(written)}, {"clean": column(clean)}


@case("""
.decl entry(amount: number)
.decl target(total: number)
.input entry, target
.decl pair(a: number, b: number) .output pair
pair(a, b) :- entry(a), entry(b), target(t), a + b = t, a < b.
""")
def two_sum(n: int, random: Random) -> Data:
    entries, total = set(ascending(n, random, 3)), 3 * n
    return ({"entry": column(entries), "target": [(total,)]},
            {"pair": [(a, total - a) for a in entries if a < total - a and total - a in entries]})


@case("""
.decl level(day: unsigned, height: number) .input level
.decl rise(day: unsigned) .output rise
rise(d) :- level(d, h), level(e, g), d - e = 1, h > g.
""")
def difference_of_one(n: int, random: Random) -> Data:
    heights = [random.randrange(100) for _ in range(n)]
    return {"level": enumerate(heights)}, {"rise": column(d for d in range(1, n) if heights[d] > heights[d - 1])}


@case("""
.decl person(id: number, phone: number, mail: symbol) .input person
.decl duplicate(a: number, b: number) .output duplicate
duplicate(a, b) :- person(a, p, m), person(b, q, o), a < b, (p = q ; m = o).
""")
def either_of_two_keys(n: int, random: Random) -> Data:
    return ({"person": [(i, i // 2, word((i + 1) // 2)) for i in range(n)]},
            {"duplicate": [(i, i + 1) for i in range(n - 1)]})


@case("""
.decl folder, file(path: symbol)
.input folder, file
.decl inside(file: symbol, folder: symbol) .output inside
inside(f, d) :- folder(d), file(f), substr(f, 0, strlen(d)) = d.
""")
def prefix_join(n: int, random: Random) -> Data:
    inside = [(f"/home/{i}/notes.txt", f"/home/{i}/") for i in range(n)]
    return {"file": [row[:1] for row in inside], "folder": [row[1:] for row in inside]}, {"inside": inside}


@case("""
.decl last(i: number)
.input last
.decl term(i: number, value: number)
term(0, 0). term(1, 1).
term(i + 1, (a + b) % 1000) :- term(i, a), term(i - 1, b), last(n), i < n.
.output term
""")
def recurrence(n: int, random: Random) -> Data:
    terms = [0, 1]
    while len(terms) <= n:
        terms.append((terms[-1] + terms[-2]) % 1000)
    return {"last": [(n,)]}, {"term": enumerate(terms)}


@case("""
.decl price(day: number, amount: number) .input price
.decl best(day: number, total: number) .output best
best(-2, 0). best(-1, 0).
best(i, max(a, b + p)) :- price(i, p), best(i - 1, a), best(i - 2, b).
""")
def best_without_neighbours(n: int, random: Random) -> Data:
    prices, best = [random.randrange(100) for _ in range(n)], [0, 0]
    for price in prices:
        best.append(max(best[-1], best[-2] + price))
    return {"price": enumerate(prices)}, {"best": enumerate(best, -2)}


@case("""
.decl text, pattern(at: number, letter: number)
.input text, pattern
.decl distance(i: number, j: number, edits: number)
distance(0, 0, 0).
distance(i + 1, 0, i + 1) :- text(i, _).
distance(0, j + 1, j + 1) :- pattern(j, _).
distance(i + 1, j + 1, min(a + 1, b + 1, c + min(1, abs(x - y)))) :-
    distance(i, j + 1, a), distance(i + 1, j, b), distance(i, j, c), text(i, x), pattern(j, y).
.output distance
""")
def edit_distance(n: int, random: Random) -> Data:
    text, pattern = ([random.randrange(4) for _ in range(length)] for length in (n // 4, 4))
    table = [list(range(len(pattern) + 1))]
    for i, x in enumerate(text):
        row = [i + 1]
        for j, y in enumerate(pattern):
            row.append(min(table[i][j + 1] + 1, row[j] + 1, table[i][j] + (x != y)))
        table.append(row)
    return ({"text": enumerate(text), "pattern": enumerate(pattern)},
            {"distance": [(i, j, edits) for i, row in enumerate(table) for j, edits in enumerate(row)]})


@case("""
.decl instruction(address: unsigned, size: unsigned) .input instruction
.decl live(address: unsigned, size: unsigned) .output live
live(0, s) :- instruction(0, s).
live(b, t) :- live(a, s), instruction(b, t), b - s = a.
""")
def fall_through(n: int, random: Random) -> Data:
    addresses = [0, *(a + 1 for a in ascending(n, random, 4))]
    instructions = [(a, b - a) for a, b in zip(addresses, addresses[1:])]
    return {"instruction": instructions}, {"live": instructions}
