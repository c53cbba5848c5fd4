"""Turns a seed into a program and its data. A new feature of the language joins `generate`'s table."""
from collections.abc import Callable

from tests.random import (analyses, blocks, demand, hazards, microstep_forms, orders, pairings, recursion,
                          rewrite_shapes, searches, strata, tables)
from tests.random.builder import Builder
from tests.random.case import Case
from tests.random.data import given, graph
from tests.random.sorts import EXACT, HUGE, SMALL, SYMBOL, UNSIGNED


def parameter(b: Builder) -> None:
    sort = b.pick(SMALL, SMALL, HUGE, EXACT, SYMBOL, UNSIGNED, b.vertex if b.vertex.type != "Pair" else SMALL)
    name = b.name("p")
    overridden = b.chance(0.5)
    default = "" if overridden and b.chance(0.5) else f" = {b.pick(*sort.values).literal}"
    b.say(f".param {name}: {sort.type}{default}")
    if overridden:
        b.case.options += ["-p", f"{name}={b.pick(*sort.values[:20]).field}"]
    b.constants.setdefault(sort, []).append(f"${name}")


def generate(seed: int) -> Case:
    b = Builder(seed)
    for _ in range(b.pick(0, 0, 1, 2)):
        parameter(b)
    if b.risky and b.chance(0.3):
        b.case.options += ["--overflow", "wrap"]
    graph(b, *[b.payload()][:b.pick(0, 0, 1)])
    for _ in range(b.pick(0, 1, 1, 2, 3)):
        given(b, *(b.any_sort() for _ in range(b.pick(0, 1, 1, 2, 2, 2, 3, 3, 4, 5))))
    if b.chance(0.2):
        strata.computed_graph(b)
    # The reference evaluator is too slow for results that grow with the square of the vertices.
    closure = 0 if b.large and not b.clustered else 1
    dense = closure * (0.3 if b.wide and not b.clustered else 1)
    parts: dict[Callable[[Builder], None], float] = {
        strata.plain: 10, strata.copy: 1, strata.cyclic_join: 2, strata.inequality_join: 1,
        strata.rounded_sum: 0.4, strata.witness: 0.3, hazards.failing_rows: 2.5, hazards.failing_constant: 0.5,
        recursion.free_recursion: 4 * dense, recursion.reachability: 3, recursion.chain_grammar: 4 * closure,
        recursion.searches: 3 * closure, recursion.transitive: closure,
        recursion.best_paths: 7, recursion.all_pairs: dense, recursion.counting: 1,
        recursion.equivalence: 0 if b.large else 1, recursion.subsumption: 0 if b.wide else 1,
        rewrite_shapes.reduced_recursion: 5 * closure, rewrite_shapes.infinite_costs: 1.5,
        rewrite_shapes.numbered_equivalence: 0 if b.large else 0.5,
        orders.deep_paths: 0 if b.large else 0.7, orders.ties: 0 if b.wide else 1.5,
        orders.connected_sides: 0 if b.wide else 1.5, orders.wrapping_paths: 0 if b.vertex.type == "Pair" else 1,
        microstep_forms.turns: 0 if b.vertex.type == "Pair" else 2,
        microstep_forms.tied_paths: 0 if b.wide or b.vertex.type == "Pair" else 1.5,
        demand.asked_closure: 4 * dense,
        blocks.free_block: 3, blocks.page_rank: 1.2, blocks.messages: 1, blocks.peeling: 0.7,
    }
    for _ in range(b.pick(1, 2) if b.large else b.pick(1, 2, 3, 4, 6)):
        b.weighted(parts)(b)
    if not b.large and b.chance(0.1):
        analyses.points_to(b)
    if b.chance(0.05):
        analyses.twins(b)
    for part, share in {searches.searched_join: 0.25, searches.field_join: 0.05, searches.cycle_at_a_hub: 0.03,
                        pairings.paired_rows: 0.12}.items():
        if b.chance(share):
            part(b)
    is_ordered = b.vertex.type != "Pair"
    for part, share in {tables.totals: 0.12, tables.best_few: 0.08, tables.best_walks: 0.08 * (not b.large),
                        tables.roll_up: 0.15 * is_ordered * (not b.large), tables.damped_cycles: 0.05 * (not b.large),
                        tables.control: 0.06 * (not b.wide), tables.missing_values: 0.1, tables.texts: 0.08}.items():
        if b.chance(share):
            part(b)
    if not any(statement.start.startswith((".output", ".printsize")) for statement in b.case.statements):
        b.show(b.readable[-1])
    return b.case
