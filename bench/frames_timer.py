"""Times one step between data frames and an engine, and prints `seconds: S`. Arguments: the step, threads, a path.

It needs pandas, pyarrow and DuckDB.
"""
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "python"))
import gyre  # noqa: E402

ROWS = 1_000_000


def timed(step: Callable[[], Any]) -> Any:
    start = time.perf_counter()
    result = step()
    print("seconds:", time.perf_counter() - start)
    return result


def edges_in(path: str) -> Any:
    return pd.read_csv(path, sep="\t", names=["from", "to"], engine="pyarrow")


def strings() -> Any:
    random = np.random.default_rng(1)
    return pd.DataFrame({"a": [f"customer-{number}" for number in random.permutation(ROWS)],
                         "b": [f"product-{number}" for number in random.integers(ROWS // 10, size=ROWS)]})


def orders() -> Any:
    random = np.random.default_rng(1)
    return pd.DataFrame({"id": np.arange(ROWS),
                         "customer": [f"customer-{number}" for number in random.integers(30_000, size=ROWS)],
                         "country": random.choice(["Italy", "Japan", "Norway", "United Kingdom"], ROWS),
                         "note": [f"order {number}, taken by phone" for number in range(ROWS)],
                         "amount": random.integers(100_000, size=ROWS) / 100, "weight": random.random(ROWS)})


def move_strings(engine: str, direction: str, threads: int) -> None:
    """Between the two directions, Gyre numbers and sorts the rows, which DuckDB does not."""
    frame = strings()
    steps: dict[str, Callable[[], Any]]
    if engine == "gyre":
        instance = gyre.instance(".decl r(a: symbol, b: symbol) .input r .output r", threads=threads)
        steps = {"in": lambda: instance.insert("r", frame), "run": instance.run,
                 "out": lambda: instance.table("r").to_pandas()}
    else:
        database = duckdb.connect(config={"threads": threads}).register("frame", frame)
        steps = {"in": lambda: database.execute("CREATE TABLE r AS FROM frame"),
                 "out": lambda: database.sql("FROM r").df()}
    results = [timed(step) if name == direction else step() for name, step in steps.items()]
    print("rows:", len(results[-1]))


def main() -> None:
    step, threads, path = sys.argv[1:]
    gyre.run("")  # Loading the library is part of the import.
    if step == "components":
        edges = edges_in(path)
        timed(lambda: gyre.run(ROOT / "queries/connected_components.dl", {"edge": edges}, options=["-w"],
                               threads=int(threads))["component"].to_pandas()
              ).to_csv("component.csv", sep="\t", header=False, index=False)
    elif step == "parquet":
        edges_in(path).to_parquet(sys.stdout.buffer)
    elif "." in step:
        table = orders() if step.startswith("orders") else strings().assign(score=np.arange(ROWS) / 7)
        if step.endswith(".parquet"):
            table.to_parquet(sys.stdout.buffer)
        else:
            table.to_csv(sys.stdout, index=False)
    else:
        engine, direction = step.split("-")
        move_strings(engine, direction, int(threads))


if __name__ == "__main__":
    main()
