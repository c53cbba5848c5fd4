"""Shapes that program analyses have."""
from tests.random.builder import Builder, Relation
from tests.random.data import graph
from tests.random.sorts import Sort, numbers, records, symbols, vertex_sort


def table(b: Builder, count: int, *sorts: Sort) -> Relation:
    relation = b.declare("in", sorts)
    rows = [[sort.values[int(len(sort.values) * b.random.random() ** 2)] for sort in sorts] for _ in range(count)]
    b.case.inputs[relation.name] = ["\t".join(row[column].field for column in relation.layout) for row in rows]
    b.say(f".input {relation.name}")
    return relation


def points_to(b: Builder) -> None:
    """A wide recursion of few variables and contexts, each with a large set of objects."""
    context = b.pick(numbers(range(4)), records("Pair", ["nil", '[0, "a"]', '[1, "a"]', '[1, "b"]']))
    variable = vertex_sort(b.random, b.pick(4, 6, 10))
    heap = symbols(f"h{number}" for number in range(b.pick(40, 100, 150)))
    points = b.declare("rec", [context, variable, heap])
    made = table(b, 3 * len(heap.values), context, variable, heap)
    flows = table(b, b.pick(10, 30), context, variable, context, variable)
    special = table(b, 20, heap)
    b.rule(points("c", "v", "h"), made("c", "v", "h"))
    if b.chance(0.6):  # Symbols that the recursion makes have no ids.
        b.rule(points("c", "v", 'cat(h, ".f")'), points("c", "v", "h"), special("h"))
    tests = [special("h"), f"!{special('h')}", "v != w", "c = d", flows("_", "w", "d", "_")]
    for _ in range(b.pick(1, 2)):
        b.rule(points("d", "w", "h"), points("c", "v", "h"), flows("c", "v", "d", "w"),
               *b.shuffled(tests)[:b.pick(0, 0, 1)])
    if b.chance(0.5):
        later = b.declare("rec", [context, variable, context, variable])
        b.rule(later("c", "v", "d", "w"), flows("d", "w", "c", "v"), points("c", "v", b.pick("_", '"h1"')))
        b.rule(points("d", "w", "h"), later("c", "v", "d", "w"), points(b.pick("c", "c", "_"), "v", "h"))
    sizes = b.declare("out", [context, variable, numbers([0])])
    b.rule(sizes("c", "v", "n"), flows("c", "v", "_", "_"), f"n = count : {points('c', 'v', '_')}")
    absent = b.declare("out", [context, variable, heap])
    b.rule(absent("c", "v", "h"), flows("_", "v", "c", "_"), special("h"),
           f"!{points(*b.pick('cvh', '_vh', 'c_h'))}")
    for relation in b.shuffled([points, sizes, absent])[:b.pick(1, 3, 3)]:
        b.show(relation)


def twins(b: Builder) -> None:
    """Two instances of a component, on the same graph or on different ones."""
    component = b.name("Search")
    b.need_type(b.vertex)
    columns = f"(a: {b.vertex.type}, b: {b.vertex.type})"
    b.say(f".comp {component} {{ .decl edge{columns} .decl seen(a: {b.vertex.type}) seen({b.constant(b.vertex)}). "
          "seen(y) :- seen(x), edge(x, y). }")
    edges = [graph(b), graph(b)]
    for edge in b.pick(edges, edges[:1] * 2, edges[:1] * 2):
        instance = b.name("search")
        b.say(f".init {instance} = {component}")
        b.rule(f"{instance}.edge(x, y)", edge("x", "y"))
        found = b.declare("out", [b.vertex])
        b.rule(found("x"), b.pick(f"{instance}.seen(x)", f"{edge('x', '_')}, !{instance}.seen(x)"))
        b.publish(found)
