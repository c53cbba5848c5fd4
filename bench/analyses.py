"""Doop, cclyzer++ and Gigahorse, read from the user's checkouts, as contenders that write their outputs."""
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bench import answers
from bench.measure import Answer, Contender, Run, Unavailable
from bench.workspace import Workspace, digest

SOURCE_SUFFIXES = {".dl", ".project", ".inc"}
BLANKS = r"(?:\s|//[^\n]*\n)*"
ORDER = r"\d+\s*:\s*\([\d,\s]*\)"
PLAN = re.compile(rf"\.plan\s+{ORDER}(?:{BLANKS},{BLANKS}{ORDER})*")


@dataclass(frozen=True)
class Analysis:
    name: str  # Also that of its executable under --souffle-programs.
    project: str  # The option that gives its checkout.
    files: tuple[str, ...]
    answer: Callable[[Run], Answer] = answers.all_files
    macros: tuple[str, ...] = ()  # In these, {} stands for the checkout.
    souffle_options: tuple[str, ...] = ()
    has_functors: bool = False


def full_doop(name: str, folder: str, configuration: str) -> Analysis:
    """Doop names merged objects after the one of least `ord`, so files that can name objects are only counted."""
    parts = ["facts/facts", "basic/basic", f"analyses/{folder}/analysis",
             "main/mocking/mocking-representative-subtypes", "addons/statistics/statistics-simple",
             "addons/statistics/statistics"]
    return Analysis(name, "doop", tuple(f"souffle-logic/{part}.dl" for part in parts),
                    partial(answers.all_files, counted=("*PointsTo.csv", "*CallGraphEdge.csv", "ReachableContext.csv")),
                    ("MERGE_LIBRARY_OBJECTS_PER_METHOD 1", "X_STATS_DEFAULT 1", f"CONFIGURATION {configuration}"))


DOOP_MICRO = Analysis("doop-micro", "doop", ("souffle-logic/analyses/micro/self-contained.dl",))
DOOP_INSENSITIVE = full_doop("doop-insensitive", "context-insensitive", "ContextInsensitiveConfiguration")
DOOP_2_OBJECT = full_doop("doop-2-object", "2-object-sensitive+heap", "TwoObjectSensitivePlusHeapConfiguration")
CCLYZER = Analysis("cclyzer", "cclyzer", ("datalog/subset.project",),
                   souffle_options=("-PSIPS:max-bound", "--disable-transformers=ExpandEqrelsTransformer"))
# Gigahorse names blocks by `ord`, so many of its files differ even between runs of one engine.
GIGAHORSE = Analysis("gigahorse", "gigahorse", ("logic/main.dl",),
                     partial(answers.line_counts, names=("TAC_Op.csv", "Function.csv")),
                     ('GIGAHORSE_DIR "{}/"', "BULK_ANALYSIS"), has_functors=True)


def checkout(analysis: Analysis, w: Workspace) -> Path:
    folder = w.given(analysis.project)
    for name in analysis.files:
        if not (folder / name).exists():
            raise Unavailable(f"needs {folder / name}; see --{analysis.project}")
    return folder


def sources(folder: Path) -> dict[Path, str]:
    """Latin-1 keeps every byte as it is."""
    return {path.relative_to(folder): path.read_bytes().decode("latin-1") for path in sorted(folder.rglob("*"))
            if path.suffix in SOURCE_SUFFIXES and path.is_file()}


def without_plans(folder: Path, w: Workspace) -> Path:
    """A copy of a checkout's Datalog."""
    texts = sources(folder)

    def write(copy: Path) -> None:
        shutil.rmtree(copy, ignore_errors=True)
        for name, text in texts.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(PLAN.sub("", text).encode("latin-1"))

    return w.cached(f"unplanned/{digest(str(texts))}", write)


def program(analysis: Analysis, folder: Path) -> str:
    return "".join([*(f"#define {macro.format(folder)}\n" for macro in analysis.macros),
                    *(f'#include "{folder / name}"\n' for name in analysis.files)])


def functor_options(analysis: Analysis, w: Workspace) -> list[str]:
    return ["-L", str(w.given("functors")), "-l", "functors"] if analysis.has_functors else []


def unpacked(facts: str, w: Workspace) -> Path:
    def unpack(folder: Path) -> None:
        archive = w.published(f"applications/{facts}.tar.zst")
        folder.mkdir(exist_ok=True)
        subprocess.run(["tar", "--zstd", "-xf", archive, "-C", folder, "--strip-components=1"], check=True)

    return w.cached(f"applications/{facts}", unpack)


def gyre(analysis: Analysis, facts: str, w: Workspace, plans: bool = True) -> Contender:
    folder = checkout(analysis, w)
    options = ["-w", *functor_options(analysis, w), *["--functor-bits", "32"] * analysis.has_functors]
    return w.gyre(program(analysis, folder if plans else without_plans(folder, w)), unpacked(facts, w),
                  analysis.answer, *options)


def souffle_executable(analysis: Analysis, w: Workspace) -> Path:
    folder, options = checkout(analysis, w), functor_options(analysis, w)
    compiled = w.paths.get("souffle-programs")
    if compiled and (compiled / analysis.name).exists():
        return compiled / analysis.name
    if "souffle" not in w.paths:
        raise Unavailable(f"needs --souffle, or {analysis.name} in the folder of --souffle-programs")
    # With the digest, a change to an included file makes another program, which is not in the cache.
    text = f"// {digest(str(sources(folder)))}\n{program(analysis, folder)}"
    return w.compiled_by_souffle(text, *analysis.souffle_options, *options)


def with_souffle(analysis: Analysis, facts: str, w: Workspace, plans: bool = True,
                 warm: bool = False) -> list[Contender]:
    """Soufflé always has the analysis's own plans."""
    executable = souffle_executable(analysis, w)
    words = [str(executable), "-F", str(unpacked(facts, w)), "-D", ".", "-j", str(w.threads)]
    environment = {}
    if analysis.has_functors:
        folders = [str(w.given("functors")), os.environ.get("LD_LIBRARY_PATH")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    return [replace(gyre(analysis, facts, w, plans), warm=warm),
            Contender("Soufflé", words, analysis.answer, environment=environment)]
