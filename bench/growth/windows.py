"""Running and moving aggregates of one column, under bounds on another. A moving window grows with the size."""
from collections import deque
from itertools import accumulate
from random import Random

from bench.growth.case import Data, case, date

PAYMENTS = """
.decl payment(day: number, amount: number)
.input payment
"""
WINDOW = PAYMENTS + """.decl width(days: number) .input width
.decl window(day: number, value: number) .output window
"""


def amounts(n: int, random: Random) -> list[int]:
    return [random.randint(-99, 99) for _ in range(n)]


@case(PAYMENTS + """.decl balance(day: number, total: number)
balance(d, t) :- payment(d, _), t = sum a : { payment(e, a), e <= d }.
.output balance
""")
def running_total(n: int, random: Random) -> Data:
    paid = amounts(n, random)
    return {"payment": enumerate(paid)}, {"balance": enumerate(accumulate(paid))}


@case("""
.decl sale(shop: number, at: symbol, price: number, units: number) .input sale
.decl takings(shop: number, at: symbol, total: number) .output takings
takings(s, d, t) :- sale(s, d, _, _), t = sum p * u : { sale(s, e, p, u), d >= e }.
""")
def running_total_by_date_in_few_groups(n: int, random: Random) -> Data:
    sales = [(i % 3, date(i), random.randrange(100), random.randrange(5)) for i in range(n)]
    totals, takings = [0, 0, 0], []
    for shop, at, price, units in sales:
        totals[shop] += price * units
        takings.append((shop, at, totals[shop]))
    return {"sale": random.sample(sales, n)}, {"takings": takings}


@case("""
.decl block(address: unsigned, bytes: unsigned) .input block
.decl remaining(address: unsigned, bytes: unsigned) .output remaining
remaining(a, t) :- block(a, _), t = sum s : { block(b, s), b > a }.
""")
def remaining_total(n: int, random: Random) -> Data:
    sizes = [random.randrange(100) for _ in range(n)]
    total = sum(sizes)
    return {"block": enumerate(sizes)}, {"remaining": enumerate(total - used for used in accumulate(sizes))}


@case("""
.decl rain(at: float, depth: float) .input rain
.decl fallen(at: number, quarters: number) .output fallen
fallen(to_number(t), to_number(4 * s)) :- rain(t, _), s = sum d : { rain(u, d), u <= t }.
""")
def running_total_of_floats(n: int, random: Random) -> Data:
    """Quarters add up exactly in any order."""
    quarters = amounts(n, random)
    return {"rain": [(i + 0.5, q / 4) for i, q in enumerate(quarters)]}, {"fallen": enumerate(accumulate(quarters))}


@case(PAYMENTS + """.decl drawdown(day: number, loss: number) .output drawdown
drawdown(d, peak - a) :- payment(d, a), peak = max b : { payment(e, b), e <= d }.
""")
def running_maximum(n: int, random: Random) -> Data:
    prices = list(accumulate(amounts(n, random)))
    peaks: list[int] = list(accumulate(prices, max))
    return {"payment": enumerate(prices)}, {"drawdown": enumerate(peak - price for peak, price in zip(peaks, prices))}


@case(WINDOW + """window(d, t) :- payment(d, _), width(w), t = sum a : { payment(e, a), e > d - w, e <= d }.
""")
def moving_sum(n: int, random: Random) -> Data:
    paid, width = amounts(n, random), n // 4
    before = [0, *accumulate(paid)]
    return ({"payment": enumerate(paid), "width": [(width,)]},
            {"window": [(d, before[d + 1] - before[max(0, d + 1 - width)]) for d in range(n)]})


@case(WINDOW + """window(d, t) :- payment(d, _), width(w), t = sum a : { payment(e, a), d - e < w, d - e >= 0 }.
""")
def moving_sum_by_difference(n: int, random: Random) -> Data:
    return moving_sum.make(n, random)


@case(WINDOW + """window(d, a) :- payment(d, a), width(w), m = mean b : { payment(e, b), e >= d - w, e <= d + w },
    to_float(a) > m.
""")
def moving_mean(n: int, random: Random) -> Data:
    paid, width = amounts(n, random), n // 8
    before = [0, *accumulate(paid)]
    spans = [(d, max(0, d - width), min(n, d + width + 1)) for d in range(n)]
    return ({"payment": enumerate(paid), "width": [(width,)]},
            {"window": [(d, paid[d]) for d, low, high in spans if paid[d] * (high - low) > before[high] - before[low]]})


@case(WINDOW + """window(d, m) :- payment(d, _), width(w), m = min a : { payment(e, a), d - w < e, e <= d }.
""")
def moving_minimum(n: int, random: Random) -> Data:
    prices, width = list(accumulate(amounts(n, random))), n // 4
    candidates: deque[int] = deque()
    least = []
    for day, price in enumerate(prices):
        while candidates and prices[candidates[-1]] >= price:
            candidates.pop()
        candidates.append(day)
        if candidates[0] <= day - width:
            candidates.popleft()
        least.append(prices[candidates[0]])
    return {"payment": enumerate(prices), "width": [(width,)]}, {"window": enumerate(least)}
