"""Programs with many stages and outputs, which several threads take up at once."""
import json

from tests.cli.test_stopping import NEGATIVE_CYCLE
from tests.cli.workspace import WorkspaceTest

THREADS = ("1", "2", "5")
EDGE = ".decl edge(from: number, to: number)\n.input edge\n"
ENDLESS = """
.decl turn(n: number)
turn(0).
.iterate 1000000000000 { next turn(1 - n) :- turn(n). }
.output turn
"""


def closures(count: int) -> str:
    """Stages that read a shared one, have facts of their own, and depend on few others."""
    return "".join(f"""
        .decl path{n}(from: number, to: number)
        path{n}({n}, -1).
        path{n}(x, y) :- edge(x, y), x >= {n}.
        path{n}(x, z) :- path{n}(x, y), edge(y, z).
        .decl new{n}(from: number, ends: number)
        new{n}(x, count : path{n}(x, _)) :- path{n // 2}(x, _), !path{n}(x, {2 * n}).
        .output path{n}, new{n}
        """ for n in range(count))


class SideBySideTest(WorkspaceTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_chain(60)

    def outputs(self, program: str, threads: str, *more: str) -> dict[str, str]:
        self.write("p.dl", program)
        self.gyre("p.dl", "-D", threads, "-j", threads, *more)
        return {path.name: path.read_text() for path in (self.folder / threads).iterdir()}

    def errors(self, program: str, *more: str) -> set[str]:
        self.write("p.dl", program)
        return {self.gyre("p.dl", "-D", "out", "-j", threads, *more, status=1).stderr for threads in THREADS * 2}

    def test_the_answers_are_those_of_one_thread(self) -> None:
        alone, *others = (self.outputs(EDGE + closures(20), threads) for threads in THREADS)
        self.assertEqual(alone["path0.csv"].count("\n"), 60 * 61 // 2 + 1)
        self.assertEqual(others, [alone, alone])

    def test_the_profile_has_the_work_of_all_threads(self) -> None:
        self.outputs(EDGE + closures(20), "5", "--profile", "profile.json")
        profile = json.loads(self.read("profile.json"))
        self.assertEqual(sorted(len(loop["supersteps"]) for loop in profile["loops"]), list(range(41, 61)))
        self.assertGreaterEqual(min(profile["seconds"].values()), 0)

    def test_large_stages_that_are_given_up_start_again_from_their_facts(self) -> None:
        self.write("n.facts", "".join(f"{n}\n" for n in range(1200)))
        large = "".join(f"""
            .decl pairs{n}(x: number, y: number)
            pairs{n}(-1, -1).
            pairs{n}(x * 5000 + y, y + {n}) :- n(x), n(y).
            .decl size{n}(rows: number)
            size{n}(count : {{ pairs{n}(x, y), !pairs{n}(x + 1, y) }}).
            .output size{n}
            """ for n in range(3))
        found = self.outputs(f"{EDGE}.decl n(x: number)\n.input n\n{large}{closures(8)}", "5")
        self.assertEqual([found[f"size{n}.csv"] for n in range(3)], [f"{1200 * 1200 + 1}\n"] * 3)

    def test_autoinc_counts_in_the_order_of_the_stages(self) -> None:
        numbered = "".join(f".decl id{n}(x: number)\nid{n}(autoinc()) :- path{n}({n}, -1).\n.output id{n}\n"
                           for n in range(10))
        alone, *others = (self.outputs(EDGE + closures(10) + numbered, threads) for threads in THREADS)
        self.assertEqual(others, [alone, alone])

    def test_the_first_stage_that_fails_is_reported_though_later_ones_fail_sooner_or_never_end(self) -> None:
        self.write_chain(300)
        failing = """
            .decl slow(from: number, to: number)
            slow(x, y) :- edge(x, y).
            slow(x, z + 0 / (z - x - 250)) :- slow(x, y), edge(y, z).
            .decl quick(x: number)
            quick(1 / x) :- edge(x, _).
            .output slow, quick
            """
        (message,) = self.errors(EDGE + failing + ENDLESS + closures(8))
        self.assertIn("z - x - 250", message)

    def test_a_timeout_names_the_stage_whose_turn_it_is(self) -> None:
        self.write("edge.facts", "0\t1\n1\t0\n")
        self.write("p.dl", NEGATIVE_CYCLE.replace(EDGE, EDGE + closures(8)) + ENDLESS)
        for threads in THREADS[1:]:
            message = self.gyre("p.dl", "-D", "out", "-j", threads, "--timeout", "1", status=1).stderr
            self.assertIn("distance still changing", message)

    def test_the_first_output_that_fails_is_reported_and_no_file_is_written(self) -> None:
        unwritable = "".join(f"""
            .decl text{n}(n: number, text: symbol)
            text{n}(n, "a") :- n = range(0, {rows}).
            text{n}({rows}, "a\\tb").
            .output text{n}
            """ for n, rows in enumerate([200_000, 1, 1]))
        (message,) = self.errors(EDGE + closures(2) + unwritable)
        self.assertIn("text0.csv", message)
        self.assertEqual(list((self.folder / "out").iterdir()), [])
