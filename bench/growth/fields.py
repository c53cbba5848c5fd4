"""Joins on a field of a record or of a constructor."""
from collections import Counter
from random import Random

from bench.growth.case import Data, case, chain, column, word

PAIRS = """
.type Pair = [key: number, value: number]
.decl left, right(p: Pair)
.input left, right
"""


def pairs(n: int) -> dict[str, list[tuple[str]]]:
    return {"left": [(f"[{i}, {i + 1}]",) for i in range(n)], "right": [(f"[{2 * i}, {i}]",) for i in range(n)]}


@case(PAIRS + """.decl both(a: number, b: number)
both(a, b) :- left([k, a]), right([k, b]).
.output both
""")
def record_field_join(n: int, random: Random) -> Data:
    return pairs(n), {"both": [(i + 1, i // 2) for i in range(0, n, 2)]}


@case(PAIRS + """.decl both(a: number, b: number) .output both
both(a, b) :- left(p), right(q), p = [a, v], q = [b, w], v = w.
""")
def fields_by_equalities(n: int, random: Random) -> Data:
    return pairs(n), {"both": [(i - 1, 2 * i) for i in range(1, n)]}


@case(PAIRS + """.decl alone(a: number) .output alone
alone(a) :- left([k, a]), 0 = count : right([k, _]).
""")
def field_without_a_match(n: int, random: Random) -> Data:
    return pairs(n), {"alone": column(i + 1 for i in range(1, n, 2))}


@case("""
.type Line = [customer: symbol, amount: number]
.decl customer(name: symbol)
.decl order(id: number, line: Line)
.input customer, order
.decl spent(name: symbol, total: number) .output spent
spent(c, t) :- customer(c), t = sum a : order(_, [c, a]).
""")
def sum_by_a_field(n: int, random: Random) -> Data:
    orders = [(word(random.randrange(n)), random.randrange(100)) for _ in range(n)]
    totals = Counter({word(i): 0 for i in range(n)})
    for customer, amount in orders:
        totals[customer] += amount
    return ({"customer": column(totals), "order": enumerate(f"[{customer}, {amount}]" for customer, amount in orders)},
            {"spent": totals.items()})


@case("""
.type Statement = Load {target: number, address: number} | Store {address: number, source: number}
.decl statement(s: Statement) .input statement
.decl flows(source: number, target: number) .output flows
flows(s, t) :- statement($Store(a, s)), statement($Load(t, a)).
""")
def constructor_field_join(n: int, random: Random) -> Data:
    statements = [text for i in range(n) for text in (f"$Load({i}, {3 * i})", f"$Store({3 * i}, {n + i})")]
    return {"statement": column(statements)}, {"flows": [(n + i, i) for i in range(n)]}


@case("""
.type Place = [file: symbol, line: unsigned]
.type Finding = [tool: number, place: Place]
.decl finding(f: Finding)
.decl changed(file: symbol, author: number)
.input finding, changed
.decl twice(author: number, a: unsigned, b: unsigned) .output twice
twice(w, a, b) :- finding([0, [f, a]]), finding([1, [f, b]]), changed(f, w).
""")
def nested_field_join(n: int, random: Random) -> Data:
    findings = [f"[{tool}, [{word(i)}, {i + tool}]]" for i in range(n) for tool in (0, 1)]
    return ({"finding": column(findings), "changed": [(word(i), i % 3) for i in range(n)]},
            {"twice": [(i % 3, i, i + 1) for i in range(n)]})


@case("""
.type List = [head: number, tail: List]
.decl step(a: number, b: number)
.input step
.decl trail(at: number, l: List)
trail(0, nil).
trail(b, [b, l]) :- trail(a, l), step(a, b).
.decl length(l: List, n: number)
length(nil, 0).
length([h, t], n + 1) :- trail(_, [h, t]), length(t, n).
.decl longest(n: number)
longest(m) :- m = max n : length(_, n).
.output longest
""")
def list_length(n: int, random: Random) -> Data:
    return {"step": chain(n)}, {"longest": [(n,)]}


@case("""
.type Term = Number {value: number} | Add {left: Term, right: Term}
.decl operand(at: number, value: number) .input operand
.decl built(at: number, t: Term)
built(0, $Number(0)).
built(i + 1, $Add(t, $Number(v))) :- built(i, t), operand(i, v).
.decl term(t: Term)
term(t) :- built(_, t).
term(a), term(b) :- term($Add(a, b)).
.decl value(t: Term, v: number)
value($Number(v), v) :- term($Number(v)).
value($Add(a, b), x + y) :- term($Add(a, b)), value(a, x), value(b, y).
.decl result(v: number) .output result
result(v) :- built(i, t), !operand(i, _), value(t, v).
""")
def evaluate_a_term(n: int, random: Random) -> Data:
    operands = [random.randrange(n) for _ in range(n)]
    return {"operand": enumerate(operands)}, {"result": [(sum(operands),)]}


@case("""
.type Move = [from: number, to: number]
.decl move(m: Move) .input move
.decl taken(m: Move)
taken([0, b]) :- move([0, b]).
taken([b, c]) :- taken([_, b]), move([b, c]).
.decl reached(at: number) .output reached
reached(b) :- taken([_, b]).
""")
def walk_over_records(n: int, random: Random) -> Data:
    return {"move": column(f"[{a}, {b}]" for a, b in chain(n))}, {"reached": column(range(1, n + 1))}


@case("""
.type Tree = [left: Tree, right: Tree]
.decl step(a: number, b: number) .input step
.decl tree(at: number, t: Tree)
tree(0, nil).
tree(b, [t, nil]) :- tree(a, t), step(a, b).
.decl height(t: Tree, h: number)
height(nil, 0).
height([l, r], max(a, b) + 1) :- tree(_, [l, r]), height(l, a), height(r, b).
.decl heights(h: number) .output heights
heights(h) :- height(_, h), h >= 0.
""")
def height_of_a_lopsided_tree(n: int, random: Random) -> Data:
    """Planning is reviewed only after a million rows, so the tree is large even for a small size."""
    return {"step": chain(4 * n)}, {"heights": column(range(4 * n + 1))}
