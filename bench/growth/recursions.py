"""Recursions whose work depends on its order, or that have many tiny supersteps."""
from bisect import bisect_left
from random import Random

from bench.growth.case import Data, case, chain, column, word

LINKS = """
.decl link(a: number, b: number)
.input link
"""


def both_ways(n: int) -> list[tuple[int, int]]:
    return [pair for a, b in chain(n) for pair in ((a, b), (b, a))]


def deep_dag(n: int, random: Random) -> list[tuple[int, int]]:
    """Sorted edges from each vertex but 0 to a few of the 20 before it."""
    return sorted({(i, max(0, i - random.randint(1, 20))) for i in range(1, n) for _ in range(3)})


def heaviest_paths(n: int, random: Random) -> tuple[list[tuple[int, int, int]], list[tuple[int, int]]]:
    """Weighted edges of a deep acyclic graph with shuffled names, and the heaviest path that ends at each vertex."""
    edges = [(b, a, random.randint(1, 9)) for a, b in deep_dag(n, random)]
    weight, name = [0] * n, random.sample(range(n), n)
    for a, b, w in edges:
        weight[b] = max(weight[b], weight[a] + w)
    return [(name[a], name[b], w) for a, b, w in edges], list(zip(name, weight))


@case("""
.decl needs(task: number, other: number)
.input needs
.decl level(task: number, depth: number) keep max(depth)
level(b, 0) :- needs(_, b).
level(a, d + 1) :- needs(a, b), level(b, d).
.output level
""")
def depth_in_a_dag(n: int, random: Random) -> Data:
    needs = deep_dag(n, random)
    depth, name = [0] * n, random.sample(range(n), n)
    for a, b in needs:
        depth[a] = max(depth[a], depth[b] + 1)
    return {"needs": [(name[a], name[b]) for a, b in needs]}, {"level": zip(name, depth)}


@case("""
.decl precedes(a: number, b: number) .input precedes
.decl takes(task: number, hours: number) .input takes
.decl start(task: number, at: number) keep max(at)
.decl finish(task: number, at: number) keep max(at) .output finish
start(a, 0) :- takes(a, _).
finish(a, t + h) :- start(a, t), takes(a, h).
start(b, t) :- finish(a, t), precedes(a, b).
""")
def start_and_finish(n: int, random: Random) -> Data:
    edges, weights = heaviest_paths(n, random)
    hours = {task: random.randint(1, 9) for task, _ in weights}
    finish = dict(hours)
    for a, b, _ in edges:
        finish[b] = max(finish[b], finish[a] + hours[b])
    return {"precedes": [edge[:2] for edge in edges], "takes": hours.items()}, {"finish": finish.items()}


@case("""
.decl edge(a: number, b: number, weight: number) .input edge
.decl offer(at: number, weight: number)
.decl heaviest(at: number, weight: number) keep max(weight) .output heaviest
heaviest(a, 0) :- edge(a, _, _).
offer(b, d + w) :- heaviest(a, d), edge(a, b, w).
heaviest(a, d) :- offer(a, d).
""")
def paths_through_a_helper(n: int, random: Random) -> Data:
    edges, weights = heaviest_paths(n, random)
    return {"edge": edges}, {"heaviest": weights}


@case("""
.decl edge(a: number, b: number, weight: number) .input edge
.decl heaviest(at: number, weight: number, before: number) .output heaviest
heaviest(a, 0, a) :- edge(a, _, _).
heaviest(b, d + w, a) :- heaviest(a, d, _), edge(a, b, w).
heaviest(a, x, _) <= heaviest(a, y, _) :- x < y.
""")
def paths_with_ties(n: int, random: Random) -> Data:
    edges, weights = heaviest_paths(n, random)
    weight = dict(weights)
    tied = [(b, weight[b], a) for a, b, w in edges if weight[a] + w == weight[b]]
    return {"edge": edges}, {"heaviest": [(a, 0, a) for a, w in weights if w == 0] + tied}


@case("""
.decl precedes(a: symbol, b: symbol, hours: float) .input precedes
.decl start(task: symbol, at: float)
start(a, 0) :- precedes(a, _, _).
start(b, t + h) :- start(a, t), precedes(a, b, h).
start(a, s) <= start(a, t) :- s < t.
.decl plan(task: symbol, quarters: number) .output plan
plan(a, to_number(4 * t)) :- start(a, t).
""")
def critical_path_by_subsumption(n: int, random: Random) -> Data:
    edges, weights = heaviest_paths(n, random)
    return {"precedes": [(word(a), word(b), w / 4) for a, b, w in edges]}, {"plan": [(word(a), w) for a, w in weights]}


@case("""
.decl trade(a: number, b: number, cost: number) .input trade
.decl cheapest(at: number, cost: number) keep min(cost) .output cheapest
cheapest(a, 0) :- trade(a, _, _).
cheapest(b, c + w) :- cheapest(a, c), trade(a, b, w).
""")
def negative_weights_in_a_dag(n: int, random: Random) -> Data:
    edges, weights = heaviest_paths(n, random)
    return {"trade": [(a, b, -w) for a, b, w in edges]}, {"cheapest": [(a, -w) for a, w in weights]}


@case("""
.decl road(a: number, b: number, length: unsigned) .input road
.decl distance(at: number, length: unsigned) keep min(length) .output distance
distance(0, 0).
distance(b, d + l) :- distance(a, d), road(a, b, l).
""")
def shortest_paths_with_poor_shortcuts(n: int, random: Random) -> Data:
    roads = [(a, b, 1) for a, b in chain(n)] + [(0, i, 3 * i) for i in range(2, n)]
    return {"road": roads}, {"distance": [(i, i) for i in range(n + 1)]}


@case(LINKS + """.decl group(vertex: number, label: symbol) keep min(label)
group(v, cat("g", to_string(1000000 + v))) :- link(v, _).
group(y, l) :- group(x, l), link(x, y).
.output group
""")
def computed_labels(n: int, random: Random) -> Data:
    return {"link": both_ways(n)}, {"group": [(i, "g1000000") for i in range(n + 1)]}


@case("""
.decl link(a: symbol, b: symbol) .input link
.decl group(vertex: symbol, label: symbol) keep max(label) .output group
group(v, substr(v, 1, 8)) :- link(v, _).
group(x, l) :- link(x, y), group(y, l).
""")
def greatest_computed_labels(n: int, random: Random) -> Data:
    return ({"link": [(word(a), word(b)) for a, b in both_ways(n)]},
            {"group": [(word(i), word(n)[1:]) for i in range(n + 1)]})


@case(LINKS + """.type Label = [rank: number, vertex: number]
.decl group(vertex: number, label: Label) keep min(label)
group(v, [v / 2, v]) :- link(v, _).
group(y, l) :- group(x, l), link(x, y).
.decl root(vertex: number, root: number) .output root
root(v, r) :- group(v, [_, r]).
""")
def record_labels(n: int, random: Random) -> Data:
    return {"link": both_ways(n)}, {"root": [(i, 0) for i in range(n + 1)]}


@case(LINKS + """.decl group(vertex: number, weight: float, source: number) keep max(weight, source)
group(v, sqrt(to_float(v)), v) :- link(v, _).
group(y, w, s) :- group(x, w, s), link(x, y).
.decl root(vertex: number, root: number) .output root
root(v, s) :- group(v, _, s).
""")
def labels_of_two_columns(n: int, random: Random) -> Data:
    return {"link": both_ways(n)}, {"root": [(i, n) for i in range(n + 1)]}


@case("""
.decl gate(output: number, left: number, right: number) .input gate
.decl on(wire: number) .output on
on(0). on(1).
on(o) :- gate(o, a, b), on(a), on(b).
""")
def circuit(n: int, random: Random) -> Data:
    """Half of the gates read wire 0."""
    return {"gate": [(i, (i - 2) * (i % 2), i - 1) for i in range(2, n)]}, {"on": column(range(n))}


@case("""
.decl transition(state: number, letter: number, next: number)
.decl text(at: number, letter: number)
.input transition, text
.decl run(at: number, state: number) .output run
run(0, 0).
run(j, t) :- text(i, l), transition(s, l, t), run(i, s), j = i + 1.
""")
def automaton(n: int, random: Random) -> Data:
    following = {(state, letter): random.randrange(n) for state in range(n) for letter in range(2)}
    text, states = [random.randrange(2) for _ in range(n)], [0]
    for letter in text:
        states.append(following[states[-1], letter])
    return ({"transition": [(*key, state) for key, state in following.items()], "text": enumerate(text)},
            {"run": enumerate(states)})


@case(LINKS + """.decl tick(t: number)
.decl at(t: number, vertex: number) .output at
at(0, 0).
tick(t + 1) :- at(t, _).
at(t, b) :- tick(t), at(t - 1, a), link(a, b).
""")
def clock_and_state(n: int, random: Random) -> Data:
    return {"link": chain(n)}, {"at": [(i, i) for i in range(n + 1)]}


@case(LINKS + """.decl hops(vertex: number, count: number) keep min(count) .output hops
.decl front(vertex: number)
hops(0, 0). front(0).
.iterate {
    next front(b) :- front(a), link(a, b), !hops(b, _).
    update hops(b, $superstep) :- next front(b).
    .until !next front(_).
}
""")
def search_in_a_block(n: int, random: Random) -> Data:
    return {"link": both_ways(n)}, {"hops": [(i, i) for i in range(n + 1)]}


@case("""
.decl item(at: number, value: number) .input item
.decl rising(at: number, length: number) keep max(length) .output rising
rising(i, 1) :- item(i, _).
rising(j, l + 1) :- rising(i, l), item(i, a), item(j, b), i < j, a < b.
""")
def longest_rising_subsequence(n: int, random: Random) -> Data:
    """Two falling runs, the second above the first, so that there are only two supersteps."""
    values = [*range(n // 2, 0, -1), *range(n, n // 2, -1)]
    tails: list[int] = []
    lengths = []
    for value in values:
        place = bisect_left(tails, value)
        tails[place:place + 1] = [value]
        lengths.append(place + 1)
    return {"item": enumerate(values)}, {"rising": enumerate(lengths)}
