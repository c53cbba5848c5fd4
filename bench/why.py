"""What a question costs beside an ordinary run.

As a program, it times `:why`. Its arguments are a relation, a file for the answers or "" to have them printed, and the
command that starts the prompt.
"""
import json
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from bench import analyses, programs
from bench.measure import Contender
from bench.workspace import Workspace, number_after

DOOP_RELATION = "mainAnalysis.VarPointsTo"
QUESTIONS = 20
CLOSURE = """.decl edge(from: number, to: number)
.decl path(from: number, to: number)
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z).
"""


def doop(label: str, answers: str, w: Workspace) -> list[Contender]:
    run = replace(analyses.gyre(analyses.DOOP_INSENSITIVE, "doop-antlr", w), answer=None)
    words = [sys.executable, "-m", "bench.why", DOOP_RELATION, answers, run.words[0], "repl", *run.words[2:]]
    return [Contender(f"Gyre, {label}", words, None, number_after(f"(?m:^){label}:"),
                      {"PYTHONPATH": str(programs.ROOT)}), run]


def slashdot(w: Workspace) -> list[Contender]:
    edges = w.published("graphs/soc-Slashdot0902.txt.gz")
    options = ["-i", f"edge={edges}"]
    reached = CLOSURE + ".decl reached(to: number) reached(y) :- path(1, y). .printsize reached"
    return [Contender("Gyre", [str(w.build / "gyre"), "why", str(w.program(CLOSURE)), "path(1, 82000)", *options,
                               "--memory-limit", "1G", "-j", str(w.threads)]),
            w.gyre(reached, edges.parent, None, *options, name="Gyre, one source")]


def main() -> None:
    relation, answers, *command = sys.argv[1:]
    subprocess.run(command, input=f":output {relation} rows.tsv\n", text=True, check=True)
    lines = Path("rows.tsv").read_text(encoding="utf-8").splitlines()[1:]
    # The other two columns are contexts.
    rows = [line.split("\t")[1::2] for line in lines[::len(lines) // QUESTIONS]]
    seconds = []
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as prompt:
        assert prompt.stdin and prompt.stdout
        for value, variable in rows:
            question = f"{relation}(_, {json.dumps(value)}, _, {json.dumps(variable)})"
            print(f":why {question} {answers}\n:set", file=prompt.stdin, flush=True)
            while not prompt.stdout.readline().startswith("rows"):
                pass
            seconds.append(time.perf_counter() - start)
            start = time.perf_counter()
    print("first question:", seconds[0])
    print("further question:", statistics.median(seconds[1:]))
    print("slowest further question:", max(seconds[1:]))


if __name__ == "__main__":
    main()
