"""Contenders on several processes. Where a row's MB are not resident memory, they come from the profile."""
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.measure import Contender
from bench.workspace import Workspace

Query = Callable[[Workspace, Path], Contender]


def with_options(contender: Contender, name: str, *options: str) -> Contender:
    return replace(contender, name=name, words=[*contender.words, *options])


def profiled(contender: Contender, bytes_of: Callable[[Any], int]) -> Contender:
    return replace(with_options(contender, contender.name, "--profile", "profile.json"),
                   megabytes=lambda run: bytes_of(json.loads((run.folder / "profile.json").read_text())) / 2**20)


def largest_peak(profile: Any) -> int:
    return max(int(process["peak_bytes"]) for process in profile["processes"])


def on_processes(query: Query, count: int, w: Workspace, facts: Path, *options: str, name: str = "Gyre") -> Contender:
    return with_options(query(replace(w, threads=1), facts), name, "--processes", str(count), *options)


def against_one_process(query: Query, count: int, w: Workspace) -> list[Contender]:
    facts = w.generated("kronecker", 20)
    return [on_processes(query, count, w, facts), with_options(query(w, facts), "Gyre, 1 process")]


def relations_against_one_process(query: Query, count: int, w: Workspace) -> list[Contender]:
    """The MB are those of the largest process's relations."""
    return [profiled(contender, largest_peak) for contender in against_one_process(query, count, w)]


def sent_against(query: Query, count: int, graph: tuple[str, int, int], other: str, w: Workspace) -> list[Contender]:
    """The MB are those that the loop sends: by default, and under the `other` options."""
    facts = w.generated(*graph)
    return [profiled(contender, lambda profile: sum(step["bytes_sent"] for step in profile["loops"][-1]["supersteps"]))
            for contender in (on_processes(query, count, w, facts),
                              on_processes(query, count, w, facts, *other.split(), name=f"Gyre, {other.split()[-1]}"))]
