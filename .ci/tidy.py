"""Runs clang-tidy, skipping each source whose inputs are the same as when it last passed.

usage: tidy.py BUILD_FOLDER FILE...

A header is checked through the sources that include it.
"""
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parent.parent
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Source:
    path: Path
    command: str
    includes: frozenset[Path]  # Empty if it cannot be preprocessed.


@functools.cache
def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True)


def read_sources(build: Path) -> dict[Path, Source]:
    database = build / "compile_commands.json"
    scan = subprocess.run(
        ["clang-scan-deps-19", f"-compilation-database={database}", "-format=experimental-full"],
        capture_output=True, text=True)
    resolve = functools.cache(lambda name: Path(name).resolve())
    includes = {
        resolve(command["input-file"]): frozenset(map(resolve, command["file-deps"]))
        for unit in json.loads(scan.stdout or "{}").get("translation-units", [])
        for command in unit["commands"]
    }
    commands = {resolve(entry["file"]): entry["command"] for entry in json.loads(database.read_text())}
    return {path: Source(path, command, includes.get(path, frozenset()))
            for path, command in commands.items() if not path.is_relative_to(build)}


def select(sources: dict[Path, Source], files: list[Path]) -> list[Source]:
    """The sources among `files`, and for each header that none of them includes, the lightest that does."""
    chosen = [sources[file] for file in files if file in sources]
    for header in files:
        users = [source for source in sources.values() if header in source.includes]
        if users and not any(header in source.includes for source in chosen):
            chosen.append(min(users, key=lambda source: len(source.includes)))
    return sorted(chosen, key=lambda source: -len(source.includes))


def fingerprint(source: Source) -> str:
    configurations = [folder / ".clang-tidy" for folder in source.path.parents]
    inputs = sorted(source.includes) + [path for path in configurations if path.exists()]
    parts = [tidy_version(), source.command, *(f"{path} {file_digest(path)}" for path in inputs)]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def passes(build: Path, source: Source) -> bool:
    stamp = build / "tidy" / fingerprint(source)
    if source.includes and stamp.exists():
        return True
    ours = [folder.name for folder in ROOT.iterdir() if not folder.name.startswith(("build", "."))]
    headers = f"--header-filter=^{ROOT}/({'|'.join(ours)})/"
    run = subprocess.run([TIDY, "--quiet", "-p", build, headers, source.path],
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if run.returncode != 0:
        print(run.stdout, end="", flush=True)
        return False
    stamp.parent.mkdir(exist_ok=True)
    stamp.touch()
    return True


def main() -> int:
    build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    chosen = select(read_sources(build), files)
    with ThreadPoolExecutor(CORES) as pool:
        results = list(pool.map(functools.partial(passes, build), chosen))
    print(f"clang-tidy: {results.count(False)} of {len(results)} sources have warnings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
