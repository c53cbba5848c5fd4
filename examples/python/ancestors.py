"""Rows as tuples, and as NumPy columns."""
import gyre

program = gyre.compile("""
    .decl parent(child: symbol, parent: symbol)
    .input parent
    .decl ancestor(person: symbol, ancestor: symbol, generations: number) keep min(generations)
    ancestor(c, p, 1) :- parent(c, p).
    ancestor(c, a, n + 1) :- parent(c, p), ancestor(p, a, n).
    .output ancestor
""")

with program.instance() as family:
    family.insert("parent", [("Zeus", "Cronus"), ("Cronus", "Uranus")])
    family.run()
    print(family.rows("ancestor"))

    family.insert("parent", [("Athena", "Zeus")])
    family.run()
    print(family.columns("ancestor")["generations"].max())
