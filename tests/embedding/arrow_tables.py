"""Tables of pyarrow, Polars and DuckDB, and the example notebook. test_frames.py runs these."""
import datetime
import decimal
import tempfile
import unittest
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import gyre
import nbclient
import nbformat
import pandas
import polars as pl
import pyarrow as pa

from tests.embedding.test_frames import COLUMNS, ROWS, single, through
from tests.queries.harness import ROOT


def arrow_table() -> Any:
    return pa.table(COLUMNS | {"big": pa.array(COLUMNS["big"], pa.uint64())})


class TablesTest(unittest.TestCase):
    def test_each_comes_back_equal(self) -> None:
        table = arrow_table()
        mixed_up = table.append_column("extra", pa.array([[1]] * 4)).select([5, 4, 3, 2, 1, 0])
        chunks = pa.concat_tables([mixed_up.slice(3), mixed_up.slice(0, 0), mixed_up.slice(1, 2), mixed_up.slice(0, 1)])
        for given in (mixed_up, chunks, chunks.to_reader(), mixed_up.to_batches()[0], pl.from_arrow(mixed_up),
                      duckdb.sql("SELECT * FROM mixed_up"), {name: chunks[name] for name in chunks.column_names}):
            result = through(given)
            self.assertEqual((result.to_arrow(), result.rows()), (table, ROWS))
        self.assertTrue(result.to_polars().equals(pl.from_arrow(table)))
        self.assertEqual(duckdb.sql("SELECT * FROM result").fetchall(), ROWS)

    def test_a_square_table_is_not_transposed(self) -> None:
        for given in (pl.DataFrame({"a": [1, 2], "b": [3, 4]}), pa.table({"a": [1, 2], "b": [3, 4]})):
            self.assertEqual(through(given, ".decl r(a: number, b: number) .output r").rows(), [(1, 3), (2, 4)])

    def test_many_batches(self) -> None:
        numbers = list(range(200_000))
        table = pa.table({"n": numbers, "s": [None if number % 7 == 0 else f"s{number}" for number in numbers]})
        result = through(table.slice(3), ".decl r(n: number, s: symbol) optional(s) .output r")
        self.assertEqual(result.to_arrow(), table.slice(3))
        self.assertEqual(result.rows(), list(zip(*table.slice(3).to_pydict().values())))

    def test_every_type_in_a_slice(self) -> None:
        moment = datetime.datetime(2001, 2, 3, 4, 5, 6)
        integers = [getattr(pa, f"{sign}int{bits}")() for sign in ("", "u") for bits in (8, 16, 32, 64)]
        texts = [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.string())]
        cases: list[tuple[Any, object, str, object]] = [
            *((type, 100, declared, value) for type in integers
              for declared, value in [("number", 100), ("unsigned", 100), ("float", 100.0), ("symbol", "100")]),
            *((type, text, "symbol", text) for type in texts for text in ("é", "more than twelve bytes")),
            *((pa.timestamp(unit), moment, "number", 981173106) for unit in ("s", "ms", "us", "ns")),
            *((type, moment.date(), declared, value) for type in (pa.date32(), pa.date64())
              for declared, value in [("number", 981158400), ("symbol", "2001-02-03")]),
            (pa.timestamp("ms", "Asia/Tokyo"), 1500, "symbol", "1970-01-01T00:00:01.5Z"), (pa.int8(), -5, "number", -5),
            (pa.bool_(), True, "number", 1), (pa.bool_(), False, "symbol", "false"), (pa.float32(), 0.5, "float", 0.5),
            (pa.decimal128(5, 2), decimal.Decimal("-0.10"), "float", -0.1), (pa.string(), "12", "number", 12),
            (pa.decimal128(38, 0), 7, "number", 7), (pa.time32("s"), datetime.time(0, 1, 2), "number", 62)]
        for type, value, declared, expected in cases:
            with self.subTest(type=type, declared=declared):
                column = pa.array([None] * 10 + [value], type).slice(9)
                self.assertEqual(single(pa.table({"v": column}), declared), [None, expected])
        self.assertEqual(single(pl.Series([3, 2, None])[1:], "number"), [None, 2])
        self.assertEqual(single(pa.table({"v": pa.nulls(2)}), "number"), [None])
        self.assertEqual(single(pl.DataFrame({"v": ["b", None, "a"]}, {"v": pl.Categorical}), "symbol"),
                         [None, "a", "b"])

    def test_a_value_that_does_not_fit_is_named(self) -> None:
        for values, type, cause in [([1, -1], "unsigned", 'row 2, column "v", read as `r.v`: "-1"'),
                                    ([2**53 + 1], "float", "no float is exactly 9007199254740993"),
                                    ([b"\xff"], "symbol", "not UTF-8"), ([[1]], "number", "nested")]:
            with self.subTest(values), self.assertRaisesRegex(gyre.Error, cause):
                single(pa.table({"v": values}), type)

    def test_uuids_and_nanoseconds_keep_their_text(self) -> None:
        key = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
        for values in (pa.table({"v": pa.array([key.bytes], pa.uuid())}), {"v": [key]}):
            self.assertEqual(single(values, "symbol"), [str(key)])
        moments = pandas.to_datetime(["2020-01-01T00:00:00.000000001", None])
        for column in (list(moments), pl.Series(moments)):
            self.assertEqual(single({"v": column}, "symbol"), [None, "2020-01-01T00:00:00.000000001"])

    def test_a_period_is_text_or_refused(self) -> None:
        frame = pandas.DataFrame({"v": pandas.period_range("2020-01", periods=1, freq="M")})
        self.assertEqual(through(frame, ".decl r(v: symbol) .output r").rows(), [("2020-01",)])
        file = Path(self.enterContext(tempfile.TemporaryDirectory()), "periods.parquet")
        frame.to_parquet(file)
        for given in (pa.table(frame), file):
            self.assertRaisesRegex(gyre.Error, "pandas.period", through, given, ".decl r(v: number) .output r")

    def test_a_stream_that_fails_inserts_nothing(self) -> None:
        def batches() -> Iterator[Any]:
            yield pa.record_batch({"v": [1]})
            raise ValueError("the source broke")

        with gyre.Session(".decl r(v: number)") as session:
            reader = pa.RecordBatchReader.from_batches(pa.schema({"v": pa.int64()}), batches())
            self.assertRaisesRegex(gyre.Error, "the source broke", session.insert, "r", reader)
            self.assertEqual(len(session.query("r(v)")), 0)

    def test_the_notebook(self) -> None:
        notebook = nbclient.execute(nbformat.read(ROOT / "examples/python/customers.ipynb", 4))
        shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
        self.assertEqual(sum("image/png" in each for each in shown), 1)
        self.assertIn("Ann Lee 4 65.5", [" ".join(line.split()) for each in shown
                                         for line in each.get("text/plain", "").splitlines()])
