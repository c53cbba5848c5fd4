"""Data frames and Parquet, beside text and beside DuckDB."""
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from bench import answers, programs
from bench.measure import Answer, Contender, Run, Unavailable
from bench.workspace import Workspace, number_after

LOADING = """.decl edge(from: number, to: number)
.decl loops(n: number) loops(n) :- n = count : edge(x, x). .output loops"""
COLUMNS = {"strings": "a: symbol, b: symbol, score: float",
           "orders": "id: number, customer: symbol, country: symbol, amount: float, weight: float"}


def timer(w: Workspace, step: str, path: Path = Path()) -> list[str]:
    python = os.environ.get("GYRE_FRAMES_PYTHON", "")
    if not os.path.exists(python):
        raise Unavailable("needs micromamba, with which ./dev gets pandas and DuckDB")
    return [python, str(programs.ROOT / "bench/frames_timer.py"), step, str(w.threads), str(path)]


def timed(w: Workspace, name: str, words: list[str], answer: Callable[[Run], Answer]) -> Contender:
    return Contender(name, words, answer, number_after("seconds:"), {"GYRE": str(w.build / "gyre")})


def components(w: Workspace) -> list[Contender]:
    facts = w.generated("kronecker", 18)
    return [timed(w, "Gyre, frame to frame", timer(w, "components", facts / "edge.facts"), answers.components),
            w.gyre(programs.read("connected_components"), facts, answers.components, name="Gyre, from text")]


def strings(direction: str, w: Workspace) -> list[Contender]:
    return [timed(w, name, timer(w, f"{name.lower()}-{direction}"), lambda run: [number_after("rows:")(run)])
            for name in ("Gyre", "DuckDB")]


def parquet(w: Workspace) -> list[Contender]:
    text = w.generated("kronecker", 20) / "edge.facts"
    file = w.cached(f"{text.parent.name}/edge.parquet",
                    lambda path: path.write_bytes(subprocess.check_output(timer(w, "parquet", text))))
    return [w.gyre(LOADING, text.parent, lambda run: answers.column(run, 0), "-i", f"edge={path}", name=f"Gyre, {name}")
            for name, path in (("Parquet", file), ("text", text))]


def parquet_table(table: str, w: Workspace) -> list[Contender]:
    def loading(name: str) -> Contender:
        file = w.cached(f"frames/{name}", lambda path: path.write_bytes(subprocess.check_output(timer(w, name))))
        return w.gyre(f".decl r({COLUMNS[table]}) .printsize r", w.folder, answers.printed_numbers,
                      "-i", f"r={file}", name=f"Gyre, {name}")

    return [loading(f"{table}.parquet"), loading(f"{table}.csv")]
