"""Relations that are given: by a file, by facts in the program, or by both."""
from collections.abc import Sequence

from tests.random.builder import Builder, Relation
from tests.random.sorts import Sort, Value

MOST_FACTS = 300


def vertex_rows(b: Builder, arity: int, count: int) -> list[list[int]]:
    """Rows of positions in the list of vertices, in one of several shapes of graph."""
    size = len(b.vertex.values)
    span = min(size, b.pick(3, 5, 8)) if b.clustered else size
    shape = b.weighted({"uniform": 5, "skewed": 3, "forward": 2, "chain": 0 if b.large else 1.5, "tree": 1})
    if shape == "chain":
        return [[(row + column) % size for column in range(arity)] for row in range(size - b.pick(0, 1))]
    if shape == "tree" and not b.clustered:
        return [[row >> (arity - 1 - column) for column in range(arity)] for row in range(1, size)]
    power = 3 if shape == "skewed" else 1
    rows = []
    for _ in range(count):
        first = b.random.randrange(size // span) * span
        row = [first + int(span * b.random.random() ** power) for _ in range(arity)]
        rows.append(sorted(row) if shape == "forward" else row)
    return rows


def random_rows(b: Builder, sorts: Sequence[Sort], density: float) -> list[list[Value]]:
    if b.chance(0.03):
        return []
    arity = sorts.count(b.vertex)
    count = max(1, int(density * len(b.vertex.values))) if arity else b.random.randint(1, 12)
    rows = []
    for positions in vertex_rows(b, arity, count) if arity else [[]] * count:
        vertices = iter(positions)
        rows.append([sort.values[next(vertices)] if sort is b.vertex else b.random.choice(sort.values)
                     for sort in sorts])
    return b.shuffled(rows + rows[:b.pick(0, 0, 1, len(rows) // 4)])


def fill(b: Builder, relation: Relation, density: float) -> None:
    """Gives the relation about `density` rows for each vertex."""
    rows = random_rows(b, relation.sorts, density)
    facts = b.weighted({0: 6, 2: 1.5, MOST_FACTS: 0 if len(rows) > MOST_FACTS else 2.5})
    for row in rows[:facts]:
        b.rule(relation(*(value.literal for value in row)))
    if facts != MOST_FACTS:
        lines = ("\t".join(row[column].field for column in relation.layout) if row else "()"
                 for row in rows[facts:])
        b.case.inputs[relation.name] = [line for line in lines if line]
        b.say(f".input {relation.name}")


def given(b: Builder, *sorts: Sort) -> Relation:
    relation = b.declare("in", sorts)
    is_graph = sorts.count(b.vertex) > 1
    fill(b, relation, b.pick(1, 1.5, 2, 2 if b.wide else 4) if is_graph else b.pick(0.3, 1, 1.5))
    b.publish(relation, shown=0.04)
    return relation


def existing(b: Builder, *sorts: Sort) -> Relation:
    """A relation with these columns: most often one that is there already, given or derived."""
    known = [relation for relation in b.readable if relation.sorts == sorts]
    return b.pick(*known) if known and b.chance(0.8) else given(b, *sorts)


def graph(b: Builder, *labels: Sort) -> Relation:
    return existing(b, b.vertex, b.vertex, *labels)
