"""An analyst's tasks on one thread, beside DuckDB and igraph; and what a recursive sum costs."""
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from bench import answers, programs
from bench.measure import Answer, Contender, Run
from bench.workspace import Workspace, number_after


def table(w: Workspace, name: str, lines: Callable[[Random], Iterator[str]]) -> Path:
    return w.cached(f"tables/{name}.csv", lambda path: path.write_text("\n".join([*lines(Random(1)), ""])))


def sums(run: Run) -> Answer:
    """The number of rows, and the sum of the last column, also weighted by the first."""
    firsts, lasts = (list(map(float, answers.column(run, position))) for position in (0, -1))
    return [len(lasts), math.fsum(lasts), math.fsum(first * last for first, last in zip(firsts, lasts))]


def with_peer(w: Workspace, task: str, relation: str, path: Path, *options: str) -> list[Contender]:
    words = [str(w.given("peers-python")), str(programs.ROOT / "bench/tables_peer.py"), task, str(path)]
    return [replace(w, threads=1).gyre(programs.read(task), w.folder, sums, "-i", f"{relation}={path}", *options),
            Contender("DuckDB, igraph", words, sums, number_after("seconds:"), {"OMP_NUM_THREADS": "1"})]


def customer_lines(random: Random) -> Iterator[str]:
    yield "id,email,phone"
    for customer in range(300_000):
        person = random.randrange(150_000)
        email = random.choice(["éva.{}@example.org", "Éva.{}@Example.org", '" eva{}@mail.com "', "EVA{}@MAIL.COM", ""])
        phone = random.choice(["+1 (555) {}-{:03}", "1555{}{:03}", "1-555-{}-{:03}", ""])
        yield f"{customer},{email.format(person)},{phone.format(*divmod(person, 1000))}"


def customers(w: Workspace) -> list[Contender]:
    return with_peer(w, "customers", "customer", table(w, "customers", customer_lines), "--spaces", "keep")


def share_lines(random: Random) -> Iterator[str]:
    """Groups of 100 companies, most with two owners among the older ones. They give about a million pairs."""
    yield "owner,company,share"
    for company in range(72_000):
        first = company - company % 100
        for owner in random.sample(range(first, company), min(company - first, 2)):
            yield f"{owner},{company},{random.randint(1, 50) / 100}"


def stakes(w: Workspace) -> list[Contender]:
    return with_peer(w, "stakes", "owns", table(w, "stakes", share_lines))


def edge_lines(random: Random) -> Iterator[str]:
    yield "from,to,weight"
    edges = [(vertex, to) for vertex in range(30_000)
             for to in random.sample(range(200_000), random.randint(1, 60) if vertex else 100_000)]
    random.shuffle(edges)
    yield from (f"{vertex},{to},{random.randrange(1000)}" for vertex, to in edges)


def top_ten(w: Workspace) -> list[Contender]:
    return with_peer(w, "top_ten", "edge", table(w, "top_ten", edge_lines))


def betweenness(w: Workspace) -> list[Contender]:
    edges = w.snap("CA-GrQc") / "edge.facts"
    return with_peer(w, "betweenness", "edge", edges, "-p", "undirected=1", "-I", str(programs.ROOT / "queries"))


def page_rank_by_sum(w: Workspace) -> list[Contender]:
    facts = w.generated("kronecker", 18)
    return [w.gyre(programs.read("pagerank_by_sum"), facts, answers.ranks),
            w.gyre(programs.read("pagerank"), facts, answers.ranks, name="Gyre, .iterate")]


def deep_roll_up(w: Workspace) -> list[Contender]:
    """Each part has a cost of its own, and uses the next two."""
    def of_depth(depth: int) -> Contender:
        parts = table(w, f"parts-{depth}", lambda _: (f"{part},1" for part in range(depth)))
        uses = table(w, f"uses-{depth}", lambda _: (f"{part},{part + step},0.5"
                                                    for part in range(depth) for step in (1, 2)))
        return w.gyre(programs.read("part_costs"), w.folder, None, "-i", f"part={parts}", "-i", f"uses={uses}",
                      name=f"Gyre, {depth} deep")

    return [of_depth(1_000_000), of_depth(100_000)]
