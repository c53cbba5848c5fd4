"""pandas without pyarrow, as Debian has it; and then conda-forge's packages, in the Python of $GYRE_FRAMES_PYTHON."""
import os
import subprocess
import unittest
from typing import Any

import gyre
import pandas as pd

COPY = """.decl r(id: number, big: unsigned, score: float, name: symbol, age: number) optional(score, name, age)
.input r .output r"""
COLUMNS: dict[str, list[Any]] = {
    "id": [-2**63, 2, 3, 4], "big": [0, 1, 2**63, 2**64 - 1], "score": [0.1, None, -2.5, 1e300],
    "name": ["", "é, \"quoted\"\n and longer than a view holds", None, "x"], "age": [None, 2**62 + 1, 0, -7]}
ROWS = list(zip(*COLUMNS.values()))


def pandas_frame() -> Any:
    return pd.DataFrame(COLUMNS | {"big": pd.array(COLUMNS["big"], "uint64"), "age": pd.array(COLUMNS["age"], "Int64")})


def through(table: object, program: str = COPY) -> gyre.Table:
    return gyre.run(program, {"r": table})["r"]


def single(values: object, type: str) -> list[object]:
    return [value for value, in through(values, f".decl r(v: {type}) optional(v) .output r")]


class PandasTest(unittest.TestCase):
    def test_a_frame_comes_back_equal(self) -> None:
        frame = pandas_frame()
        mixed_up = frame.assign(extra=[{}, 1, "a", None]).iloc[::-1, ::-1]
        for given in (frame, mixed_up, frame.set_index("id"), frame.astype({"name": "category"})):
            pd.testing.assert_frame_equal(through(given).to_pandas(), frame)
        self.assertEqual(through(frame).rows(), ROWS)
        self.assertEqual(through(frame[:0]).to_pandas().shape, (0, 5))

    def test_its_types(self) -> None:
        for values, type, expected in [
                ([1, None], "number", [None, 1]), (pd.array([True, None], "boolean"), "number", [None, 1]),
                (pd.array(["a", None], "string"), "symbol", [None, "a"]),
                (pd.array([0.5, None], "Float32"), "float", [None, 0.5]),
                (pd.Categorical([7, None], [7, 1.5]), "number", [None, 7]), ([1, "a"], "symbol", ["1", "a"]),
                (pd.to_datetime(["2020-01-02 03:04:05", None]), "symbol", [None, "2020-01-02T03:04:05"]),
                (pd.to_datetime(["1970-01-01 01:00:10+01:00"]), "number", [10]),
                (pd.to_timedelta(["1.5s"]), "float", [1.5])]:
            with self.subTest(values):
                self.assertEqual(single(pd.DataFrame({"v": values}), type), expected)

    def test_a_series(self) -> None:
        self.assertEqual(single(pd.Series([2, 1], name="v"), "number"), [1, 2])
        counts = pd.DataFrame({"k": ["a", "a"]}).groupby("k").size()
        self.assertEqual(through(counts, ".decl r(key: symbol, n: number) .output r").rows(), [("a", 2)])

    def test_a_compiled_instance_takes_the_same_tables(self) -> None:
        with gyre.compile(COPY).instance() as instance:
            instance.insert("r", pandas_frame()[:3])
            instance.insert_columns("r", pandas_frame()[3:])
            instance.remove("r", pandas_frame()[:1])
            instance.run()
            self.assertEqual((instance.rows("r"), instance.table("r").rows()), (ROWS[1:], ROWS[1:]))


class CondaTest(unittest.TestCase):
    def test_with_the_packages_of_conda_forge(self) -> None:
        if "GYRE_FRAMES_PYTHON" not in os.environ:
            self.skipTest("./dev test makes that environment if micromamba is installed")
        process = subprocess.run([os.environ["GYRE_FRAMES_PYTHON"], "-B", "-m", "unittest", f"{__name__}.PandasTest",
                                  "tests.embedding.arrow_tables", "tests.embedding.arrow_files"],
                                 capture_output=True, text=True)
        self.assertEqual(process.returncode, 0, process.stderr)
