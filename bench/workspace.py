"""Makes inputs and compiled peers once, and the command lines of the contenders."""
import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bench import answers
from bench.measure import Answer, Contender, Run, Unavailable

SEED = 1


def number_after(label: str) -> Callable[[Run], float]:
    return lambda run: float(re.findall(rf"{label}\s+(\S+)", run.printed)[0])


def profiled_loops(run: Run) -> float:
    return float(sum(loop["seconds"] for loop in json.loads((run.folder / "profile.json").read_text())["loops"]))


def profiled_supersteps(run: Run) -> float:
    """Leaves out computing the loops' first values."""
    loops = json.loads((run.folder / "profile.json").read_text())["loops"]
    return float(sum(superstep["seconds"] for loop in loops for superstep in loop["supersteps"]))


@dataclass(frozen=True)
class Workspace:
    folder: Path
    build: Path
    threads: int
    data: Path
    paths: dict[str, Path] = field(hash=False)  # Of the peers and checkouts, by the option that gave them.

    def given(self, option: str) -> Path:
        if option not in self.paths:
            raise Unavailable(f"needs --{option}")
        return self.paths[option]

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """An interrupted `make` leaves nothing under the final name."""
        path = self.folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name("partial_" + path.name)
            make(partial)
            partial.rename(path)
        return path

    def generated(self, shape: str, size: int, degree: int = 16, ids: str = "dense", columns: str = "from to") -> Path:
        """The folder of an `edge.facts`."""
        name = "-".join([shape, str(size), str(degree), ids, *columns.split()])

        def generate(path: Path) -> None:
            print(f"generating {name}", file=sys.stderr)
            with path.open("wb") as file:
                subprocess.run([self.build / "gyre_generate", shape, str(size), str(degree), str(SEED), ids,
                                *columns.split()], stdout=file, check=True)

        return self.cached(f"{name}/edge.facts", generate).parent

    def published(self, path: str) -> Path:
        if not (self.data / path).exists():
            raise Unavailable(f"needs {self.data / path}; see --data")
        return self.data / path

    def snap(self, name: str, row: str = "{0}\t{1}") -> Path:
        """A published graph as a folder of plain facts, with its ends in the format `row`."""
        def convert(path: Path) -> None:
            lines = self.published(f"graphs/{name}.txt").read_text().splitlines()
            path.write_text("".join(row.format(*line.split()) + "\n" for line in lines if not line.startswith("#")))

        return self.cached(f"{name}-{digest(row)}/edge.facts", convert).parent

    def program(self, text: str) -> Path:
        return self.cached(f"programs/{digest(text)}.dl", lambda path: path.write_text(text))

    def gyre(self, text: str, facts: Path, answer: Callable[[Run], Answer] | None, *options: str,
             name: str = "Gyre", loop: bool = False) -> Contender:
        words = [str(self.build / "gyre"), "run", str(self.program(text)), "-F", str(facts), "-D", ".",
                 "-j", str(self.threads), *options, *["--profile", "profile.json"] * loop]
        return Contender(name, words, answer, profiled_loops if loop else None)

    def compilation(self, text: str, library: str | Path = "libprogram.so") -> Contender:
        return Contender("Gyre, compiling", [str(self.build / "gyre"), "compile", str(self.program(text)),
                                             "-o", str(library), "-j", str(self.threads)])

    def library(self, text: str, facts: Path, answer: Callable[[Run], Answer], *parameters: str) -> Contender:
        """Compiled afresh, since a library belongs to one build. Parameters are names and values in turn."""
        library = self.program(text).with_suffix(".so")
        subprocess.run(self.compilation(text, library).words, check=True, env=os.environ | {"GYRE_CACHE_DIR": ""})
        return Contender("Gyre, library", [str(self.build / "gyre_run_library"), str(library), str(self.threads),
                                           str(facts), ".", *parameters], answer)

    def reference(self, text: str, facts: Path) -> Contender:
        words = [str(self.build / "gyre_reference"), "run", str(self.program(text)), "-F", str(facts)]
        return Contender("reference", words, answers.printed_numbers)

    def baseline(self, algorithm: str, facts: Path, answer: Callable[[Run], Answer]) -> Contender:
        words = [str(self.build / "gyre_baseline"), algorithm, str(self.threads), str(facts / "edge.facts"), "out.csv"]
        return Contender("C++ loop", words, answer, number_after("loop seconds:"))

    def compiled_by_souffle(self, text: str, *options: str) -> Path:
        souffle, source = self.given("souffle"), self.program(text)

        def compile_program(path: Path) -> None:
            print(f"compiling {source.name} with Soufflé", file=sys.stderr)
            subprocess.run([souffle, "-w", "-j", "2", *options, "-o", path, source], check=True, cwd=path.parent)

        return self.cached(f"souffle/{source.stem}", compile_program)

    def souffle(self, text: str, facts: Path) -> Contender:
        binary = self.compiled_by_souffle(text)
        return Contender("Soufflé", [str(binary), "-F", str(facts), "-j", str(self.threads)], answers.printed_numbers)

    def gap(self, kernel: str, facts: Path, loop: bool = False) -> Contender:
        program = self.given("gap") / kernel
        edges = self.cached(f"{facts.name}/edge.el", lambda path: path.symlink_to("edge.facts"))
        is_components = kernel.startswith("cc")
        words = [str(program), "-f", str(edges), "-n", "1",
                 *(["-s"] if is_components else ["-i", "20", "-t", "0"])]

        def analyse(_: Run) -> Answer:
            analysis = self.cached(f"{facts.name}/{kernel}.txt",
                                   lambda path: path.write_bytes(subprocess.check_output([*words, "-a"])))
            return answers.gap_components(analysis.read_text())

        # GAP's PageRank drops the rank of vertices without outgoing edges, so its values are not compared.
        return Contender(f"GAP {kernel}", words, analyse if is_components else None,
                         number_after("Average Time:") if loop else None, {"OMP_NUM_THREADS": str(self.threads)})


def digest(text: str) -> str:
    return "p" + hashlib.sha256(text.encode()).hexdigest()[:10]
