"""Parquet and Arrow files, against the programs that write and read them. test_frames.py runs these."""
import datetime
import os
import shutil
import subprocess

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq

from tests.embedding.arrow_tables import arrow_table
from tests.embedding.test_frames import COPY, ROWS, pandas_frame, through
from tests.repl.harness import CLOSURE, FolderTest, gyre

PAIRS = ".decl r(a: number, b: symbol) .output r"


class FilesTest(FolderTest):
    def copy(self, program: str, source: str, target: str = "-", *options: str) -> subprocess.CompletedProcess[str]:
        self.write("p.dl", program)
        return gyre(self.folder, "p.dl", "-i", f"r={source}", "--output", f"r={target}", *options)

    def test_we_read_theirs(self) -> None:
        table = arrow_table().add_column(1, "nested", pa.array([{"x": 1, "y": [2]}] * 4)).select([5, 4, 3, 2, 1, 0])
        pandas_frame().astype({"name": "category"}).iloc[[3, 0, 2, 1]].to_parquet(self.folder / "pandas.parquet")
        pl.DataFrame(table).write_parquet(self.folder / "polars.parquet")
        pl.DataFrame(table).write_ipc(self.folder / "polars.arrow")
        pl.DataFrame(table).write_ipc_stream(self.folder / "polars.arrows")
        duckdb.from_arrow(table).write_parquet(str(self.folder / "duckdb.parquet"))
        pq.write_table(table, self.folder / "no extension", row_group_size=1, compression="gzip")
        pyarrow.feather.write_feather(table, self.folder / "lz4.feather", chunksize=3)
        for path in self.folder.iterdir():
            with self.subTest(path.name):
                self.assertEqual(through(path).rows(), ROWS)

    def test_they_read_ours(self) -> None:
        pq.write_table(arrow_table(), self.folder / "in.parquet")
        for name in ("out.parquet", "out.arrow"):
            self.assertEqual(self.copy(COPY, "in.parquet", name).stderr, "")
        ours = self.folder / "out.parquet"
        self.assertEqual(pq.read_table(ours), arrow_table())
        self.assertEqual(pyarrow.feather.read_table(self.folder / "out.arrow"), arrow_table())
        self.assertEqual((pl.read_parquet(ours).rows(), duckdb.read_parquet(str(ours)).fetchall()), (ROWS, ROWS))
        self.assertEqual(pa.Table.from_pandas(pd.read_parquet(ours, dtype_backend="pyarrow")).to_pylist(),
                         arrow_table().to_pylist())

    def test_a_streamed_output_and_an_empty_one(self) -> None:
        self.write("p.dl", CLOSURE + "edge(x, x + 1) :- x = range(0, 600).\n.output path .decl none(s: symbol)")
        gyre(self.folder, "p.dl", "--output", "path=path.parquet", "--output", "none=none.parquet")
        self.assertEqual(pl.read_parquet(self.folder / "path.parquet").rows(),
                         [(x, y) for x in range(600) for y in range(x + 1, 601)])
        self.assertEqual(pq.read_table(self.folder / "none.parquet").shape, (0, 1))

    def test_parts_are_one_relation(self) -> None:
        pq.write_to_dataset(pa.table({"b": ["x/y", "z", "z"], "a": [1, 2, 3]}), self.folder / "parts",
                            partition_cols=["b"])
        self.write("parts/_SUCCESS", "")
        for source in ("parts", "parts/*/*.parquet", "part?"):
            options = ["--processes", "2"] * bool(shutil.which("mpirun") and source == "parts")
            self.assertEqual(self.copy(PAIRS, source, "-", *options).stdout, "1\tx/y\n2\tz\n3\tz\n")
        self.assertIn("no Parquet or Arrow files", self.copy(PAIRS, "none/*.parquet").stderr)
        pq.write_table(pa.table({"c": [1], "d": ["x"]}), self.folder / "parts/other.parquet")
        self.assertRegex(self.copy(PAIRS, "parts").stderr, 'in parts/other.parquet: it would give the columns "c", "d"')

    def test_a_pattern_takes_each_part_once(self) -> None:
        for number, folder in enumerate(["r", "r/x", "r/x/y", "r/_temporary"]):
            (self.folder / folder).mkdir()
            pq.write_table(pa.table({"a": [10**number]}), self.folder / folder / "p.parquet")
        (self.folder / "r/x/again").symlink_to("y")
        total = ".decl r(a: number) keep sum(a) .output r"
        for source, expected in [("r/**/*.parquet", 111), ("r/**", 111), ("r/*", 111), ("**/y/*", 100), ("r/_*", 1000)]:
            self.assertEqual(self.copy(total, source).stdout, f"{expected}\n", source)
        (self.folder / "r/equal.parquet").symlink_to("p.parquet")
        self.assertEqual(self.copy(total, "r").stdout, "112\n")
        (self.folder / "r/gone.parquet").symlink_to("nowhere")
        self.assertIn("gone.parquet", self.copy(total, "r").stderr)
        (self.folder / "r/_delta_log").mkdir()
        self.assertRegex(self.copy(total, "r").stderr, "^r: error: .*Delta Lake")

    def test_old_timestamps_of_any_year(self) -> None:
        table = pa.table({"a": [1], "b": [datetime.datetime(9999, 12, 31)]})
        pq.write_table(table, self.folder / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
        self.assertEqual(self.copy(PAIRS, "t.parquet").stdout, "1\t9999-12-31T00:00:00\n")

    def test_only_used_columns_are_read(self) -> None:
        pq.write_table(pa.table({"a": [1], "b": ["x"], "c": ["unused"]}), self.folder / "t.parquet")
        column = pq.read_metadata(self.folder / "t.parquet").row_group(0).column(2)
        with open(self.folder / "t.parquet", "r+b") as file:
            file.seek(column.dictionary_page_offset)
            file.write(b"\xff" * column.total_compressed_size)
        self.assertEqual(self.copy(PAIRS, "t.parquet").stdout, "1\tx\n")
        self.assertIn("damaged", self.copy(PAIRS, "t.parquet", "-", "--columns", "r=a,c").stderr)

    def test_a_bad_file_is_an_error_and_changes_no_output(self) -> None:
        table = pa.table({"a": [1, None], "b": ["x", "y"]})
        pq.write_table(table, self.folder / "null.parquet", row_group_size=1)
        pyarrow.feather.write_feather(table, self.folder / "whole.arrow")
        for whole, cut in [("null.parquet", "cut.parquet"), ("whole.arrow", "cut.arrow")]:
            (self.folder / cut).write_bytes((self.folder / whole).read_bytes()[:-20])
        self.write("text.parquet", "1,x\n")
        self.write("out.parquet", "old")
        for name, cause in [("cut.parquet", "cut short"), ("cut.arrow", "cut short"),
                            ("text.parquet", "does not begin"),
                            ("null.parquet", 'row 2, column "a".*optional'), ("missing.parquet", "open")]:
            process = self.copy(PAIRS, name, "out.parquet")
            self.assertEqual((process.returncode, self.read("out.parquet")), (1, "old"))
            self.assertRegex(process.stderr, f"^{name}: error: .*{cause}")

    def test_the_prompt_infers_a_declaration(self) -> None:
        pq.write_table(arrow_table(), self.folder / "t.parquet")
        self.assertIn(COPY.partition("\n")[0], gyre(self.folder, text=":input r t.parquet").stderr)

    def test_a_build_without_arrow_says_how_to_get_it(self) -> None:
        self.write("p.dl", PAIRS)
        process = subprocess.run([shutil.copy(os.environ["GYRE"], self.folder), "p.dl", "--output", "r=r.parquet"],
                                 cwd=self.folder, capture_output=True, text=True)
        self.assertRegex(process.stderr, "r.parquet: error: .* without Apache Arrow.*micromamba")
