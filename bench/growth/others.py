"""A `range` whose variable is bound already, and records that are deep or share their parts."""
from random import Random

from bench.growth.case import Data, case, chain, column

ACCESSES = """
.decl access(index: number, length: number) .input access
.decl chosen(index: number, length: number) .output chosen
"""
TRAIL = """
.type List = [head: number, tail: List]
.decl step(a: number, b: number) .input step
.decl trail(at: number, l: List)
trail(0, nil).
trail(b, [b, l]) :- trail(a, l), step(a, b).
"""


def accesses(n: int, random: Random) -> list[tuple[int, int]]:
    return [(index, random.randrange(1, n)) for index in range(n)]


@case(ACCESSES + "chosen(i, n) :- access(i, n), i = range(0, n).\n")
def range_as_a_test(n: int, random: Random) -> Data:
    rows = accesses(n, random)
    return {"access": rows}, {"chosen": [(i, length) for i, length in rows if i < length]}


@case(ACCESSES + "chosen(i, n) :- access(i, n), range(n, 0, -3) = i.\n")
def falling_range_as_a_test(n: int, random: Random) -> Data:
    rows = accesses(n, random)
    return {"access": rows}, {"chosen": [(i, length) for i, length in rows if i in range(length, 0, -3)]}


@case("""
.decl region(first: unsigned, end: unsigned)
.decl fault(address: unsigned)
.input region, fault
.decl hit(first: unsigned, address: unsigned) .output hit
hit(f, a) :- region(f, e), a = range(f, e), fault(a).
""")
def range_as_a_join(n: int, random: Random) -> Data:
    """The regions widen with the size, and each has one fault."""
    faults = [(n * i, n * i + random.randrange(n)) for i in range(n)]
    return {"region": [(f, f + n) for f, _ in faults], "fault": column(a for _, a in faults)}, {"hit": faults}


@case(TRAIL + """.decl digest(value: number)
digest(hash(l)) :- trail(_, l).
.decl distinct(n: number) .output distinct
distinct(n) :- n = count : digest(_).
""")
def hash_of_deep_records(n: int, random: Random) -> Data:
    return {"step": chain(n)}, {"distinct": [(n + 1,)]}


@case("""
.type Tree = Leaf {} | Fork {left: Tree, right: Tree}
.decl step(a: number, b: number) .input step
.decl tree(height: number, t: Tree)
tree(0, $Leaf()).
tree(b, $Fork(t, t)) :- tree(a, t), step(a, b).
.decl digest(value: number)
digest(hash(t)) :- tree(_, t).
.decl distinct(n: number) .output distinct
distinct(n) :- n = count : digest(_).
""")
def hash_of_shared_records(n: int, random: Random) -> Data:
    return hash_of_deep_records.make(n, random)


@case(TRAIL + """.decl list(l: List)
list(l) :- trail(_, l).
.decl distinct(n: number) .output distinct
distinct(n) :- n = count : list(_).
""", "--partitions", "2")
def deep_records_on_partitions(n: int, random: Random) -> Data:
    """A record is the only column that can choose the partition of a row of `list`."""
    return hash_of_deep_records.make(n, random)
