"""A farm writes what `gyre run` writes."""
import gzip
import shutil
import sqlite3
import subprocess
from contextlib import chdir, closing

from gyre import Error, farm
from tests.farm.harness import PROGRAMS, FarmTest
from tests.queries.harness import ROOT, read_rows

STORED = PROGRAMS.with_name("format_1")
QUERIES = ROOT / "queries"
FARNESS = str(QUERIES / "workloads/farness.dl")
CHAIN = """.decl edge(a: number, b: number)  edge(0, 1). edge(1, 2). edge(2, 3). edge(3, 4).
.decl source(v: number)  source(v) :- edge(v, _).
.decl dist(s: number, v: number, d: number) keep min(d)
dist(s, s, 0) :- source(s).  dist(s, y, d + 1) :- dist(s, x, d), edge(x, y).
.decl o(case: symbol, key: number, value: number)  .output o
"""


class ResultsTest(FarmTest):
    def assert_gives(self, cases: dict[str, list[tuple[int, int]]], more: str = "", each: str = "source") -> None:
        """Each case is the body of a rule that binds `v` and `n`. Each unit is a batch."""
        self.do_without_dask()
        self.write("p.dl", CHAIN + more + "".join(f'\no("{body}", v, n) :- {body}.' for body in cases))
        self.assert_same("p.dl", each, "-w")
        self.assertCountEqual(read_rows(self.folder / "farmed/o.csv"),
                              [[body, str(v), str(n)] for body, rows in cases.items() for v, n in rows])

    def test_numbered_vertices(self) -> None:
        self.assert_same(PROGRAMS / "searches.dl", "source", "-I", str(QUERIES), "-p", "farthest=6")
        self.assert_nothing_left()

    def test_a_job_of_format_1_still_resumes(self) -> None:
        """Never write it anew: it stands for what users have stored."""
        shutil.copytree(STORED, self.folder / "job")
        program = str(STORED / "program.dl")
        resumed = self.gyre("farm", program, "--each", "source", "--job-dir", "job", "-D", "farmed")
        self.assertIn("6 of 12", resumed.stderr)
        self.assert_written_as_by_run(resumed.stdout, program)

    def test_named_vertices(self) -> None:
        self.do_without_dask()
        self.write_graph("Zoë, \"{}\"")
        self.assert_same(PROGRAMS / "searches.dl", "source", "-I", str(QUERIES), "-M", "NAMED_VERTICES")

    def test_outputs_are_on_disk_before_the_batches_go(self) -> None:
        self.do_without_dask()
        subprocess.run(["cc", "-shared", "-fPIC", "-o", self.folder.parent / "log.so", PROGRAMS / "disk_log.c"],
                       check=True)
        self.environment = {"LD_PRELOAD": str(self.folder.parent / "log.so"), "DISK_LOG": str(self.folder / "log")}
        self.finish(self.start("farm", FARNESS, "--each", "source", "--job-dir", "job", "-D", "farmed"))
        self.assertRegex(self.read("log"),
                         r"(?s)sync [^\n]*/farmed/\w+\.csv/.*sync [^\n]*/farmed/\n.*remove [^\n]*/done/")
        self.assertNotRegex(self.read("log"), r"(?s)remove [^\n]*/(done|rows)/.*sync [^\n]*/farmed/")

    def test_no_units(self) -> None:
        self.write("edge.facts", "")
        self.assert_same(PROGRAMS / "searches.dl", "source", "-I", str(QUERIES))

    def test_blocks(self) -> None:
        self.do_without_dask()
        self.assert_same(PROGRAMS / "blocks.dl", "source")

    def test_binding_that_many_units_share_counts_once(self) -> None:
        self.assert_gives({
            "v = 0, n = count : { dist(_, x, _), edge(x, y) }": [(0, 4)],
            "v = 0, n = count : { dist(s, x, _), edge(x, y) }": [(0, 10)],
            "v = 0, n = sum y : { dist(_, x, _), edge(x, y) }": [(0, 10)],
            "v = 0, m = mean to_float(y) : { dist(_, x, _), edge(x, y) }, n = to_number(m * 10)": [(0, 25)],
            "edge(v, 3), n = count : { dist(_, v, _), edge(v, y) }": [(2, 1)]})

    def test_sum_overflows_only_if_its_total_does(self) -> None:
        weights = """.decl w(s: number, i: number, x: number)
                     w(0, i, 9000000000000000001) :- i = range(0, 9).  w(1, i, -9000000000000000000) :- i = range(0, 9).
                     w(2, 0, -4294967297).  w(3, 0, 4294967296)."""
        self.assert_gives({
            "v = 0, n = sum x : { dist(s, s, 0), w(s, i, x) }": [(0, 8)],
            "source(v), dist(_, v, 2), n = sum x : { dist(v, v, 0), w(v, i, x) }": [(2, -4294967297), (3, 4294967296)],
        }, weights)
        self.write("p.dl", CHAIN + weights + 'o("", 0, n) :- n = sum x : { dist(s, s, 0), w(s, i, x), s != 1 }.')
        self.assertIn("overflow", self.gyre("farm", "p.dl", "--each", "source", status=1).stderr)
        self.assert_same("p.dl", "source", "--overflow", "wrap")

    def test_guards_that_need_all_units(self) -> None:
        self.assert_gives({
            "source(v), m = min d : { dist(_, v, d), d > 0 }, k = count : edge(_, v), n = sum d / k : dist(_, v, d)":
                [(1, 1), (2, 3), (3, 6)],
            "source(v), m = max d : { dist(_, v, d), d > 2 }, n = sum t : { dist(s, v, _), edge(v, _), t = 6 / v }":
                [(3, 8)],
            "source(v), 2 = count : dist(_, v, _), n = sum t : { dist(_, v, _), t = 6 / v }": [(1, 12)],
            "edge(v, k), k = count : dist(_, _, v), n = sum t : { dist(_, _, v), t = 6 / v }": [(2, 9)],
            "v = count : dist(_, _, 3), n = sum t : { dist(_, _, v), t = 6 / v }": [(2, 9)],
            "source(v), dist(_, v, 3), n = sum t : { dist(s, x, _), edge(x, _), t = 6 / v }": [(3, 20)],
            "source(v), dist(_, v, 3), n = count : { dist(_, _, d), 6 / v > d }": [(3, 8)],
            "source(v), c = count : dist(_, v, _), c > 3, n = 6 / v": [(3, 2)],
            "source(v), n = count : dist(_, v, _), n > 1, 6 / v > 2": [(1, 2), (2, 3)],
            "source(v), n = min d : { dist(_, v, d), d > 0 }, 6 / v > 3": [(1, 1)]})

    def test_loop_after_the_batches(self) -> None:
        self.assert_gives({"r(v), n = 0": [(1, 0), (2, 0), (3, 0)], "c(v, n), v > 2": [(3, 1)]}, """
            .decl hub(v: number, n: number)  hub(v, n) :- source(v), n = count : dist(_, v, _).
            .decl r(v: number)  r(v) :- hub(v, 2).  r(y) :- r(x), edge(x, y), source(y).
            .decl c(v: number, n: number)  c(v, n) :- hub(v, n).
            .iterate 2 { next c(v, n / 2) :- c(v, n), source(v). }""")

    def test_record_unit_that_is_rebuilt(self) -> None:
        self.assert_gives({"r([v, _], n)": [(0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (2, 3), (3, 3), (3, 4)]}, """
            .type Pair = [a: number, b: number]  .decl q(p: Pair)  q([a, b]) :- edge(a, b).
            .decl r(p: Pair, v: number)
            r([a, b], a) :- q([a, b]).  r([a, b], y) :- r([a, b], x), edge(x, y), x != b.""", "q")

    def test_pairs(self) -> None:
        self.do_without_dask()
        self.assert_same(PROGRAMS / "pairs.dl", "question")
        self.assert_same(PROGRAMS / "pairs.dl", "question", "-M", "SHARED_SEARCH")

    def test_more_batches_than_one_merge_takes(self) -> None:
        self.do_without_dask(cuts=300)
        self.write_chain(320)
        self.write("p.dl", self.read(FARNESS) + """.output distance(order="vertex desc")
                   .decl at(hops: number, vertex: number)  at(d, v) :- distance(_, v, d).  .output at""")
        self.assert_same("p.dl", "source")

    def test_batches_that_exceed_the_memory_limit(self) -> None:
        self.write_chain(6400)
        self.write("p.dl", self.read(FARNESS).replace(".output farness", ".output distance(order=\"hops\", limit=3)"))
        farmed = self.gyre("farm", "p.dl", "--each", "source", "--memory-limit", "24M", "-j", "1", "-D", "-")
        self.assertEqual(farmed.stdout.splitlines()[4:-1], ["0\t0\t0", "1\t1\t0", "2\t2\t0"])

    def test_random_walks(self) -> None:
        self.assert_same(QUERIES / "random_walks.dl", "source", "-p", "tolerance=1e-6")

    def test_component_and_piped_input_and_formats(self) -> None:
        names = "d.csv", "d.json", "d.jsonl", "d.tsv.gz", "d.sqlite"
        program, edges = str(QUERIES / "all_pairs_distances.dl"), "from\tto\n" + self.read("edge.facts")
        said = set()
        for command, *more in ["run"], ["farm", "--each", "pairs.vertex", "--processes", "2"]:
            outputs = [f"--output=pairs.distance={command}-{name}" for name in names]
            process = self.gyre(command, program, "-i", "edge=-", *more, *outputs, "--output=pairs.distance=-",
                                piped=edges)
            with closing(sqlite3.connect(self.folder / f"{command}-d.sqlite")) as database:
                said.add((process.stdout, process.stderr, *(self.read(f"{command}-{name}") for name in names[:3]),
                          gzip.decompress((self.folder / f"{command}-d.tsv.gz").read_bytes()), *database.iterdump()))
        self.assertEqual(len(said), 1)

    def test_error_in_one_unit(self) -> None:
        self.write("p.dl", self.read(FARNESS).replace("distance(s, s, 0)", "distance(s, s, 1 / (s - 40))"))
        usual = self.gyre("run", "p.dl", status=1).stderr
        self.assertIn("division by zero", usual)
        self.assertEqual(self.gyre("farm", "p.dl", "--each", "source", status=1).stderr, usual)
        self.assertEqual(self.names(), {"p.dl", "edge.facts"})
        self.assert_nothing_left()

    def test_callback(self) -> None:
        self.write_graph("v{}")
        self.write("p.dl", self.read(FARNESS).replace("from: number, to: number", "from: symbol, to: symbol")
                   .replace("source: number", "source: symbol").replace("vertex: number", "vertex: symbol") + """
                   .decl total(n: number)  total(n) :- n = sum h : farness(_, _, h).  .output total, distance""")
        batches: list[farm.Batch] = []
        with chdir(self.folder):
            farm.run("p.dl", "source", ["-D", "farmed"], batches.append)
            with self.assertRaises(ZeroDivisionError):
                farm.run("p.dl", "source", on_batch=lambda batch: 1 / 0)
            with self.assertRaisesRegex(Error, "--each names 'sauce'"):
                farm.run("p.dl", "sauce", on_batch=batches.append)
        self.gyre("run", "p.dl")
        self.assertGreater(len(batches), 1)
        self.assertEqual(list(batches[0].columns["distance"]), ["source", "vertex", "hops"])
        for relation in "farness", "distance":
            self.assertEqual(sorted(list(map(str, row)) for batch in batches for row in batch.rows(relation)),
                             read_rows(self.folder / f"{relation}.csv"))
        self.assertEqual([path.name for path in (self.folder / "farmed").iterdir()], ["total.csv"])
        self.assertEqual(self.read("farmed/total.csv"), self.read("total.csv"))
        self.assert_nothing_left()
