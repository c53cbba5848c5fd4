"""One program in two modes, which should cost about the same."""
import shlex
from dataclasses import replace

from bench import answers, cluster, programs
from bench.measure import Answer, Contender, Run
from bench.workspace import Workspace

COUNT_BY_DISTANCE = """
.decl layer(hops: number, pairs: number)
layer(d, n) :- distance(_, _, d), n = count : distance(_, _, d).
.output layer
"""


def farness(w: Workspace, name: str) -> Contender:
    return w.gyre(programs.read("farness"), w.snap("p2p-Gnutella08"), answers.column_sums, name=name)


def farness_on_processes(w: Workspace) -> list[Contender]:
    return [cluster.with_options(farness(replace(w, threads=1), ""), "Gyre", "--processes", str(w.threads)),
            farness(w, "Gyre, 1 process")]


def count_by_distance(w: Workspace) -> list[Contender]:
    text = programs.read("farness").replace(".output farness", COUNT_BY_DISTANCE)
    return [w.gyre(text, w.snap("p2p-Gnutella08"), None), replace(farness(w, "Gyre, farness"), answer=None)]


def query_at_the_prompt(w: Workspace) -> list[Contender]:
    closure = programs.read("closure").replace(".printsize path", "")
    graph = w.published("graphs/soc-Slashdot0902.txt.gz")
    options = ["-i", f"edge={graph}", "-j", str(w.threads)]
    prompt = shlex.join([str(w.build / "gyre"), "repl", str(w.program(closure)), *options])
    query = ".decl reached(to: number) reached(y) :- path(1, y). .output reached"

    def reached(run: Run) -> Answer:
        return answers.column(run, 0)

    return [Contender("Gyre, prompt", ["sh", "-c", f"echo '?- path(1, y).' | {prompt} > reached.csv"], reached),
            w.gyre(closure + query, graph.parent, reached, *options[:2], name="Gyre, run")]
