"""What the benchmark measures, and the targets. A row's first contender is the one that is judged."""
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bench import analyses, answers, cluster, frames, modes, programs, tables, why
from bench.answers import printed_numbers
from bench.measure import Answer, Contender, Run
from bench.workspace import Workspace, number_after, profiled_supersteps

Contenders = Callable[[Workspace], list[Contender]]


@dataclass(frozen=True)
class Row:
    """The second contender is the yardstick. Any further ones only check the answer."""
    name: str
    contenders: Contenders
    speedup: float | None = None  # The least for the yardstick's time over ours.
    memory: float | None = None  # The most for our peak over the yardstick's.
    above_empty_run: bool = False  # Our peak leaves out that of a run without rules.
    seconds: float | None = None
    megabytes: float | None = None
    peer: bool = False  # The yardstick is GAP or Soufflé.


def components(w: Workspace, facts: Path, *options: str, symbols: bool = False, name: str = "Gyre",
               loop: bool = False) -> Contender:
    return w.gyre(programs.read("connected_components"), facts, answers.components, *headline_options(facts, symbols),
                  *options, name=name, loop=loop)


def page_rank(w: Workspace, facts: Path, symbols: bool = False, name: str = "Gyre", loop: bool = False) -> Contender:
    return w.gyre(programs.read("pagerank"), facts, answers.ranks, *headline_options(facts, symbols),
                  "-p", "iterations=20", "-p", "tolerance=0", name=name, loop=loop)


def headline_options(facts: Path, symbols: bool) -> list[str]:
    return ["-i", f"edge={facts / 'edge.facts'}", "--no-header", *["-M", "NAMED_VERTICES"] * symbols]


def components_and_gap(kernel: str, shape: str, size: int, w: Workspace, loop: bool = False) -> list[Contender]:
    facts = w.generated(shape, size)
    return [components(w, facts, loop=loop), w.gap(kernel, facts, loop)]


def page_rank_and_gap(w: Workspace, loop: bool = False) -> list[Contender]:
    facts = w.generated("kronecker", 20)
    return [page_rank(w, facts, loop=loop), w.gap("pr_spmv", facts, loop),
            w.baseline("pagerank", facts, answers.ranks)]


def bulk(w: Workspace) -> Contender:
    return components(w, w.generated("kronecker-path", 18), "--iteration", "bulk", name="Gyre, bulk", loop=True)


def components_by_next(w: Workspace) -> list[Contender]:
    facts = w.generated("kronecker-path", 18)
    return [w.gyre(programs.read("components_by_next"), facts, answers.components),
            components(w, facts, "--iteration", "incremental", name="Gyre, keep")]


def with_baseline(program: str, algorithm: str, facts: Path, w: Workspace, loop: bool = False) -> list[Contender]:
    return [w.gyre(programs.read(program), facts, answers.column_sums, loop=loop),
            w.baseline(algorithm, facts, answers.column_sums)]


def with_reference(text: str, w: Workspace) -> list[Contender]:
    facts = w.generated("uniform", 12, 2)
    return [w.gyre(text, facts, printed_numbers), w.reference(text, facts)]


def tokens(w: Workspace) -> list[Contender]:
    return [replace(w.gyre(programs.read("tokens"), w.generated("grid", side), printed_numbers,
                           name=f"Gyre, {side} by {side}", loop=True), loop_seconds=profiled_supersteps)
            for side in (1000, 100)]


def prompt(label: str, w: Workspace) -> list[Contender]:
    words = [sys.executable, str(programs.ROOT / "bench/prompt.py"), str(w.build / "gyre"), "repl",
             str(w.program(programs.read("connected_components"))), "-j", str(w.threads),
             *headline_options(w.generated("kronecker", 20), False)]
    return [Contender(f"Gyre, {name}", words, None, number_after(f"(?m:^){name}:")) for name in (label, "first run")]


LOOPS = [
    Row("components", partial(components_and_gap, "cc", "kronecker", 20), speedup=2, memory=1.5, peer=True),
    Row("pagerank", page_rank_and_gap, speedup=2, memory=1.5, peer=True),
    Row("components-loop", partial(components_and_gap, "cc_sv", "kronecker", 20, loop=True), speedup=1 / 1.5,
        peer=True),
    Row("pagerank-loop", partial(page_rank_and_gap, loop=True), speedup=1 / 2, peer=True),
    Row("components-grid", partial(components_and_gap, "cc", "grid", 1000), speedup=1, peer=True),
    Row("components-path", lambda w: [components(w, w.generated("kronecker-path", 18), loop=True), bulk(w)],
        speedup=75),
    Row("components-bulk",
        lambda w: [bulk(w), w.baseline("components", w.generated("kronecker-path", 18), answers.components)],
        speedup=1 / 2),
    Row("components-next", components_by_next, speedup=1 / 3),
    Row("messages", tokens, speedup=1 / 2),
    Row("farness", lambda w: with_baseline("farness", "farness", w.snap("p2p-Gnutella08"), w), speedup=3,
        megabytes=150),
    Row("shortest-paths-grid", lambda w: with_baseline(
        "shortest_paths", "shortest-paths", w.generated("grid", 1000, columns="from to weight"), w, loop=True)),
    Row("shortest-paths-uniform", lambda w: with_baseline(
        "shortest_paths", "shortest-paths", w.generated("uniform", 500_000, 8, columns="from to weight"), w,
        loop=True)),
    Row("repl-point-query", partial(prompt, "point query"), seconds=0.01),
    Row("repl-first-new-edge", partial(prompt, "first new edge"), speedup=50),
    Row("repl-new-edge", partial(prompt, "new edge"), speedup=50),
    Row("three-rules", partial(with_reference, programs.THREE_RULES), seconds=0.05),
    Row("many-rules", partial(with_reference, programs.many_rules(2000)), seconds=3),
]

# Each workload's input and its least speed-up over compiled Soufflé.
WORKLOADS: dict[str, tuple[Callable[[Workspace], Path], float]] = {
    "closure": (lambda w: w.snap("Wiki-Vote"), 25),
    "same_generation": (lambda w: w.snap("p2p-Gnutella08"), 10),
    "triangles": (lambda w: w.generated("kronecker", 18), 10),
    "value_alias": (lambda w: w.published("workloads/httpd"), 3),
    "points_to": (lambda w: w.published("workloads/hmmer"), 2),
}


def workload(name: str, w: Workspace) -> Contender:
    return w.gyre(programs.read(name), WORKLOADS[name][0](w), printed_numbers)


def with_souffle(text: str, facts: Callable[[Workspace], Path], w: Workspace) -> list[Contender]:
    return [w.gyre(text, facts(w), printed_numbers), w.souffle(text, facts(w))]


def variant(name: str, text: str, facts: Callable[[Workspace], Path], w: Workspace) -> list[Contender]:
    return [w.gyre(text, facts(w), printed_numbers), replace(workload(name, w), name="Gyre, plain")]


def workload_rows(name: str) -> list[Row]:
    text, (facts, speedup) = programs.read(name), WORKLOADS[name]
    return [Row(name, partial(with_souffle, text, facts), speedup, memory=1, above_empty_run=True, peer=True),
            *(Row(f"{name}-shuffled-{seed}", partial(variant, name, programs.with_shuffled_bodies(text, seed), facts),
                  speedup=1 / 1.5) for seed in (1, 2))]


def snap_variants(name: str, graph: str, derived: str) -> list[Row]:
    text = programs.read(name)
    variants = {
        "symbols": (programs.with_symbols(text), "vertex/{0}\tvertex/{1}"),
        "sparse": (text, "{0}1{0:0>12}\t{1}1{1:0>12}"),
        "swapped": (programs.with_swapped_columns(text, "edge", derived), "{1}\t{0}"),
    }
    return [Row(f"{name}-{kind}", partial(variant, name, changed, partial(Workspace.snap, name=graph, row=row)))
            for kind, (changed, row) in variants.items()]


def triangles_variant(ids: str) -> Row:
    text = programs.read("triangles")
    text = programs.with_symbols(text) if ids == "symbols" else text
    return Row(f"triangles-{ids}", partial(variant, "triangles", text, lambda w: w.generated("kronecker", 18, ids=ids)))


def with_other_ids(query: Callable[..., Contender], ids: str, w: Workspace) -> list[Contender]:
    return [query(w, w.generated("kronecker", 20, ids=ids), symbols=ids == "symbols"),
            query(w, w.generated("kronecker", 20), name="Gyre, plain")]


def ten_times(query: Callable[..., Contender], w: Workspace) -> list[Contender]:
    return [replace(query(w, w.generated("kronecker", scale, degree), name=f"Gyre, scale {scale}"), answer=None)
            for scale, degree in ((20, 20), (17, 16))]


def against_one_thread(first: Callable[[Workspace], Contender], w: Workspace) -> list[Contender]:
    return [first(w), replace(first(replace(w, threads=1)), name="Gyre, 1 thread")]


def on_kronecker(query: Callable[..., Contender], w: Workspace) -> Contender:
    return query(w, w.generated("kronecker", 20))


def library_and_stand_alone(name: str, query: Callable[..., Contender], w: Workspace) -> list[Contender]:
    facts = w.generated("kronecker", 20)
    stand_alone = query(w, facts, name="Gyre, stand-alone")
    return [w.gyre(programs.read(f"library_{name}"), facts, stand_alone.answer, *headline_options(facts, False)),
            stand_alone]


# The queries over the library that should take time in proportion to the edges.
LINEAR_QUERIES = ["breadth_first_search", "degrees", "k_core", "label_propagation", "local_clustering",
                  "personalized_pagerank", "shortest_paths", "strongly_connected_components", "weighted_pagerank"]


def library_ten_times(name: str, shape: str, sizes: tuple[int, int], w: Workspace) -> list[Contender]:
    text = (programs.ROOT / "queries" / f"{name}.dl").read_text()
    columns = "from to weight" if "weight: float" in text else "from to"
    options = ["-I", str(programs.ROOT / "queries"), *["-p", "source=0"] * ("$source" in text)]
    return [w.gyre(text, w.generated(shape, size, 8, columns=columns), None, *options, name=f"Gyre, size {size}")
            for size in sizes]


def compiled_and_jit(name: str, facts: Callable[[Workspace], Path], answer: Callable[[Run], Answer],
                     parameters: dict[str, str], w: Workspace) -> list[Contender]:
    text = programs.read(name).replace("(IO=stdout)", "")  # A library never prints.
    return [w.library(text, facts(w), answer, *(word for pair in parameters.items() for word in pair)),
            w.gyre(text, facts(w), answer, *(f"-p{key}={value}" for key, value in parameters.items()),
                   name="Gyre, JIT")]


def compilation(name: str, w: Workspace) -> list[Contender]:
    return [w.compilation(programs.read(name)), replace(w.compilation(""), name="an empty program")]


def with_checkpoints(plain: Callable[[Workspace], Contender], options: list[str], w: Workspace) -> list[Contender]:
    without = replace(plain(w), name="Gyre, no checkpoints")
    return [replace(without, name="Gyre", words=[*without.words, "--job-dir", "job", *options]), without]


def checkpoint_rows() -> list[Row]:
    def long_page_rank(w: Workspace) -> Contender:
        short = on_kronecker(page_rank, w)
        return replace(short, words=[*short.words, "-p", "iterations=1000", "-p", "damping=0.99"])

    def written_closure(w: Workspace) -> Contender:
        return w.gyre(programs.read("closure").replace(".printsize", ".output"), w.snap("Wiki-Vote"), None)

    always = ["--checkpoint-interval", "0"]
    return [Row("checkpoints-pagerank", partial(with_checkpoints, long_page_rank, [])),
            Row("checkpoints-every-superstep", partial(with_checkpoints, partial(on_kronecker, page_rank), always)),
            Row("checkpoints-components", partial(with_checkpoints, partial(on_kronecker, components), [])),
            Row("checkpoints-streamed", partial(with_checkpoints, written_closure, []))]


def compiled_rows() -> list[Row]:
    kronecker = partial(Workspace.generated, shape="kronecker", size=20)
    pairs = {name: partial(compiled_and_jit, name, facts, printed_numbers, {})
             for name, (facts, _) in WORKLOADS.items()}
    pairs["components"] = partial(compiled_and_jit, "connected_components", kronecker, answers.components, {})
    pairs["pagerank"] = partial(compiled_and_jit, "pagerank", kronecker, answers.ranks,
                                {"iterations": "20", "tolerance": "0"})
    return [Row("compile-components", partial(compilation, "connected_components"), seconds=1),
            Row("compile-pagerank", partial(compilation, "pagerank"), seconds=1),
            *(Row(f"compiled-{name}", pair, speedup=1 / 1.25) for name, pair in pairs.items())]


def farm_and_run(w: Workspace) -> list[Contender]:
    """A worker of one thread for each of the run's threads. The run should take 20 s or more."""
    run = w.gyre(programs.read("farness"), w.generated("uniform", 60_000, 8), answers.column_sums, name="Gyre, run")
    words = [run.words[0], "farm", *run.words[2:run.words.index("-j")], "--each", "source", "-j", "1"]
    return [replace(run, name="Gyre, farm", words=[*words, "--processes", str(w.threads)]), run]


def cluster_rows() -> list[Row]:
    rows = []
    queries: dict[str, cluster.Query] = {"components": components, "pagerank": page_rank}
    for name, query in queries.items():
        rows += [Row(f"cluster-{name}", partial(cluster.against_one_process, query, 2), speedup=1 / 2),
                 Row(f"cluster-{name}-relations", partial(cluster.relations_against_one_process, query, 4),
                     memory=0.45),
                 Row(f"cluster-{name}-resident", partial(cluster.against_one_process, query, 4), memory=0.45)]
    return rows + [Row(f"cluster-sent-{name}", partial(cluster.sent_against, *arguments), memory=1)
                   for name, arguments in {
                       "broadcast": (page_rank, 4, ("kronecker", 18, 16), "--partial-aggregates always"),
                       "partitioned": (page_rank, 8, ("grid", 632, 8), "--partial-aggregates never"),
                       "components": (components, 4, ("kronecker-path", 18, 16), "--iteration bulk")}.items()]


# Each run's analysis and facts, and its targets for speed-up and memory beside compiled Soufflé.
ANALYSES: dict[str, tuple[analyses.Analysis, str, float | None, float | None]] = {
    "doop-micro": (analyses.DOOP_MICRO, "doop-antlr", 2.5, 1),
    "doop-insensitive": (analyses.DOOP_INSENSITIVE, "doop-antlr", 3, 1),
    "doop-2-object": (analyses.DOOP_2_OBJECT, "doop-antlr", 4, 1),
    "cclyzer-bzip2": (analyses.CCLYZER, "cclyzer-bzip2", 5, 1),
    "cclyzer-minigzip": (analyses.CCLYZER, "cclyzer-minigzip", 8, 1),
    "gigahorse-37eb": (analyses.GIGAHORSE, "gigahorse-37eb", 1.5, 1.5),
    "gigahorse-unirouter": (analyses.GIGAHORSE, "gigahorse-unirouter", None, None),
    "gigahorse-audius": (analyses.GIGAHORSE, "gigahorse-audius", None, None),
}


def analysis_rows() -> list[Row]:
    rows = []
    for name, (analysis, facts, speedup, memory) in ANALYSES.items():
        pair = partial(analyses.with_souffle, analysis, facts)
        rows += [Row(name, pair, speedup, memory, peer=True),
                 Row(f"{name}-unplanned", partial(pair, plans=False), speedup, memory, peer=True)]
        if analysis.project == "doop":
            rows.append(Row(f"{name}-threads", partial(against_one_thread, partial(analyses.gyre, analysis, facts)),
                            speedup=1.6))
        if name == "gigahorse-37eb":
            rows.append(Row(f"{name}-warm", partial(pair, warm=True), 3, memory, peer=True))
    return rows


def all_rows() -> list[Row]:
    rows = analysis_rows() + LOOPS + [row for name in WORKLOADS for row in workload_rows(name)]
    rows += snap_variants("closure", "Wiki-Vote", "path") + snap_variants("same_generation", "p2p-Gnutella08", "peer")
    rows += [triangles_variant("symbols"), triangles_variant("sparse")]
    rows += [
        Row("closure-nonlinear", partial(variant, "closure", programs.read("closure").replace(
            "path(x, y), edge(y, z)", "path(x, y), path(y, z)"), WORKLOADS["closure"][0])),
        Row("closure-wide", partial(with_souffle, programs.read("labelled_closure"),
                                    lambda w: w.generated("uniform", 1200, 8, columns="label from weight to")),
            peer=True),
        Row("ontology", partial(with_souffle, programs.read("ontology"),
                                lambda w: w.generated("hierarchy", 20_000, 2, "symbols", "from to weight")),
            peer=True),
    ]
    rows += [Row(f"{name}-threads", partial(against_one_thread, partial(workload, name)), speedup=1.7)
             for name in WORKLOADS]
    queries: dict[str, Callable[..., Contender]] = {"components": components, "pagerank": page_rank}
    for name, query in queries.items():
        rows += [Row(f"{name}-{ids}", partial(with_other_ids, query, ids)) for ids in ("symbols", "sparse")]
        rows += [Row(f"{name}-threads", partial(against_one_thread, partial(on_kronecker, query)), speedup=1.7),
                 Row(f"{name}-ten-times", partial(ten_times, query), speedup=1 / 15, memory=11),
                 Row(f"library-{name}", partial(library_and_stand_alone, name, query), speedup=1 / 1.1)]
    rows += [Row(f"library-{name}-{shape}", partial(library_ten_times, name, shape, sizes), speedup=1 / 15)
             for name in LINEAR_QUERIES for shape, sizes in (("uniform", (200_000, 20_000)), ("grid", (632, 200)))]
    rows += cluster_rows()
    rows += [Row("tables-pagerank", tables.page_rank_by_sum, speedup=1 / 2),
             Row("tables-depth", tables.deep_roll_up, speedup=1 / 15),
             Row("tables-customers", tables.customers, speedup=1),
             Row("tables-stakes", tables.stakes, speedup=1),
             Row("tables-top-ten", tables.top_ten, speedup=1),
             Row("tables-betweenness", tables.betweenness, speedup=1, megabytes=200)]
    rows += [Row("frames-components", frames.components, speedup=1),
             Row("frames-strings-in", partial(frames.strings, "in"), speedup=1 / 2),
             Row("frames-strings-out", partial(frames.strings, "out"), speedup=1 / 2),
             Row("frames-parquet", frames.parquet, speedup=1),
             Row("frames-parquet-strings", partial(frames.parquet_table, "strings"), speedup=1),
             Row("frames-parquet-orders", partial(frames.parquet_table, "orders"), speedup=1)]
    rows += [Row("why-slashdot", why.slashdot, megabytes=1024),
             Row("why-doop-first", partial(why.doop, "first question", ""), speedup=1 / 1.3),
             Row("why-doop-further", partial(why.doop, "further question", ""), speedup=100),
             Row("why-doop-json", partial(why.doop, "further question", "why.json"))]
    rows += [Row("modes-prompt", modes.query_at_the_prompt, speedup=1 / 3),
             Row("modes-processes", modes.farness_on_processes, speedup=1 / 4),
             Row("modes-groups", modes.count_by_distance, memory=2)]
    return rows + compiled_rows() + checkpoint_rows() + [Row("farm", farm_and_run, speedup=1 / 1.25)]
