"""What a farm refuses before it starts any worker."""
import sys
import venv

from tests.farm.harness import FarmTest
from tests.queries.harness import ROOT

SEARCH = """.decl edge(from: number, to: number)  .input edge
.decl source(vertex: number)  source(v) :- edge(v, _).
.decl reach(source: number, vertex: number)  .output reach
reach(s, s) :- source(s).
reach(s, y) :- reach(s, x), edge(x, y).
"""
STATE = ".decl r(s: number, v: number)  .output r  r(s, s) :- source(s).\n"

# What is added to SEARCH, with the line to blame last; and a part of the reason.
COUPLINGS = [
    ("reach(s, y) :- reach(t, y), edge(s, t).", "does not pass its unit on"),
    ("reach(s, z) :- reach(s, y), reach(y, z).", "needs the rows that other units have in 'reach'"),
    ("reach(x, y) :- edge(x, y).", "belong to no unit"),
    (".decl r(v: number)  .output r  r(v) :- edge(_, v), source(v).\nr(y) :- r(x), edge(x, y).", "does not pass"),
    (".decl r(s: number, t: number)  .output r\nr(s, t) :- reach(s, v), reach(t, v).", "other units have in 'reach'"),
    (".decl r(s: number, t: number)  .output r\nr(s, t) :- reach(s, t), !reach(t, s).", "other units"),
    (".decl r(s: number, t: number)  .output r\nr(s, v) :- reach(s, v), v = max w : reach(_, w).", "other units"),
    (".decl r(m: number, n: number)  .output r  r(m, n) :- m = min v : reach(_, v),\nn = sum s * w : reach(s, w).",
     "a rule of its own"),
    (STATE + "r(s, y) :- r(s, x), edge(x, y), n = count : reach(_, y), n > 2.", "other units have in 'reach'"),
    (STATE + ".iterate 5 { next r(s, y) :- r(s, x), edge(x, y).\n.until next r(_, 7). }", "for all units at once"),
    (STATE + ".iterate 5 { .decl n(c: number)  next r(s, c) :- r(s, _), n(c).\nn(c) :- c = count : r(_, _). }",
     "'n'"),
    (STATE + ".iterate { next r(s, min($superstep / 3, v)) :- r(s, v). }", "with `d + 1`"),
    (".decl h(v: number)  h(v) :- source(s), edge(s, v).  .decl r(v: number)  .output r  r(y) :- r(x), edge(x, y).  "
     "r(v) :- h(v).", "must be per unit, unless it follows one that is"),
    (".decl c(v: number, n: number)  .output c  .iterate 3 { next c(v, n / 2) :- c(v, n). }\n"
     "c(v, n) :- source(v), n = count : reach(_, v).", "can read only reduced results"),
    ("r(s, s) :- source(s).  r(s, y) :- r(s, x), edge(x, y).\n.decl r(s: number, v: number) choice-domain v  .output r",
     "choice-domain without the unit"),
    ("r(0, s) :- source(s).  r(y, s) :- r(x, s), edge(x, y).  .output r\n.decl r(v: number, s: number) keep min(s)",
     "keeps the best of all units"),
    ("r(1, 2).  r(s, s) :- source(s).  r(s, y) :- r(s, x), edge(x, y).  .output r\n.decl r(s: number, v: number)",
     "has facts or input"),
    (".decl r(s: number, n: number)  .output r\nr(s, autoinc()) :- reach(s, _).", "autoinc"),
    (".decl r(s: number, n: number)  .output r\nr(s, ord(to_string(v))) :- reach(s, v).", "ord"),
    ("reach(s, y) :- reach(s, x), pick(x, y).  pick(x, y) :- edge(y, x).\n.decl pick(x: number, y: number) "
     "choice-domain x", "from worker to worker"),
]


class RefusalsTest(FarmTest):
    def refusal(self, *words: str, status: int = 1) -> str:
        before = self.names()
        said = self.gyre("farm", *words, status=status).stderr
        self.assertEqual(self.names(), before)
        return said

    def test_couplings(self) -> None:
        for added, reason in COUPLINGS:
            with self.subTest(added=added):
                self.write("p.dl", SEARCH + added)
                said = self.refusal("p.dl", "--each", "source", "-w")
                self.assertRegex(said, rf"^p.dl:{len((SEARCH + added).splitlines())}:\d+: error: ")
                self.assertIn(reason, said.splitlines()[0])

    def test_library_algorithms_that_are_not_per_vertex(self) -> None:
        for query, each in ("pagerank", "edge"), ("strongly_connected_components", "edge"), ("k_core", "cores.vertex"):
            with self.subTest(query=query):
                self.assertIn(f"the rows of '{each}' are not independent units",
                              self.refusal(str(ROOT / f"queries/{query}.dl"), "--each", each))

    def test_pairs_are_refused_at_the_rule_that_loses_their_first_column(self) -> None:
        self.assertIn("component(y, l) :- component(x, l)",
                      self.refusal(str(ROOT / "queries/connected_components.dl"), "--each", "link"))

    def test_wrong_relation(self) -> None:
        self.write("p.dl", SEARCH + ".decl other(x: number)  other(1).  .decl flag()  flag().")
        self.assertIn("starts the work must read 'other'", self.refusal("p.dl", "--each", "other"))
        self.assertIn("needs a relation with columns", self.refusal("p.dl", "--each", "flag"))
        self.assertIn("'sauce', which the program does not declare", self.refusal("p.dl", "--each", "sauce"))
        self.assertIn("--each is required", self.refusal("p.dl", status=2))

    def test_bad_addresses(self) -> None:
        self.write("p.dl", SEARCH)
        self.write("hosts", "-oProxyCommand=true\n")
        self.assertIn("hosts:1: error", self.refusal("p.dl", "--each", "source", "--hosts", "hosts"))
        self.assertIn("--listen expects", self.refusal("p.dl", "--each", "source", "--listen", "127.0.0.1:http"))

    def test_folder_of_a_run_or_another_format(self) -> None:
        self.write("p.dl", SEARCH)
        (self.folder / "run/gyre-checkpoint").mkdir(parents=True)
        self.assertIn("belongs to a `gyre run`", self.refusal("p.dl", "--each", "source", "--job-dir", "run"))
        (self.folder / "later/gyre-farm/done").mkdir(parents=True)
        self.write("later/gyre-farm/job", "gyre farm, format 99\n")
        self.write("later/gyre-farm/done/0-1", "of another kind")
        self.assertIn("is not of format 1", self.refusal("p.dl", "--each", "source", "--job-dir", "later"))
        self.assertEqual(self.read("later/gyre-farm/done/0-1"), "of another kind")
        self.assertIn("belongs to a `gyre farm`", self.gyre("run", "p.dl", "--job-dir", "later", status=1).stderr)

    def test_without_dask(self) -> None:
        self.write("p.dl", SEARCH)
        venv.create(self.folder / "bare", symlinks=True)
        self.environment["GYRE_PYTHON"] = str(self.folder / "bare/bin/python3")
        for words in ["farm", "p.dl", "--each", "source"], ["worker", "."]:
            started = self.start(*words)
            self.finish(started, 1)
            self.assertRegex(started.said(), "^error: a farm needs Dask distributed.* python3-distributed")
        self.assert_nothing_left()

    def test_bad_patience(self) -> None:
        self.write("p.dl", SEARCH)
        for text, words in ("abc", ["farm", "p.dl", "--each", "source"]), ("nan", ["worker", "."]):
            self.environment["GYRE_FARM_PATIENCE"] = text
            started = self.start(*words)
            self.finish(started, 1)
            self.assertRegex(started.said(), rf"^error: \$GYRE_FARM_PATIENCE must be .*, not '{text}'\n$")
        self.assert_nothing_left()

    def test_worker_without_a_job(self) -> None:
        self.environment |= {"GYRE_FARM_PATIENCE": "1", "GYRE_PYTHON": sys.executable}
        worker = self.start("worker", "nowhere")
        self.finish(worker, 1)
        self.assertIn("no farm is running in", worker.said())
