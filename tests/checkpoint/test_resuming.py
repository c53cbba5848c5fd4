"""Runs that are killed again and again still get on, and give the uninterrupted answer."""
import re
import shutil
from pathlib import Path

from tests.checkpoint.jobs import COMPONENTS, EDGES, PAGERANK, UNUSED, JobTest, program, was_killed
from tests.queries.harness import ROOT

FARNESS = str(ROOT / "queries/workloads/farness.dl")
WIDE = [(vertex, vertex // 2) for vertex in range(300)]  # More units than run at once.


class ResumingTest(JobTest):
    def test_recursion(self) -> None:
        self.assert_resumed_each(self.relay(program("mutual")), "odd", 3)
        self.assert_resumed_each(self.relay(program("leaking")), "seen", 8)

    def test_values_that_are_built_at_run_time(self) -> None:
        messages = self.relay(program("built"), plans=["--partitions 3 --iteration bulk", ""])
        self.assert_resumed_each(messages, "route", 4)

    def test_equivalence_choice_and_subsumption(self) -> None:
        messages = self.relay(program("special"))
        for relation in ("same", "parent", "cost"):
            self.assert_resumed_each(messages, relation, 4)

    def test_blocks(self) -> None:
        self.assert_resumed_each(self.relay(*PAGERANK), "rank", 5)
        messages = self.relay(program("messages"))
        self.assert_resumed_each(messages, "message", 6)
        self.assertIn("the count of 6 ended this loop", messages)

    def test_the_rows_of_a_hub_are_spread_and_shared(self) -> None:
        self.write_edges(EDGES + [edge for leaf in range(100, 4000) for edge in ((12, leaf), (leaf, 12))])
        for words in ((COMPONENTS, "--iteration", "incremental"), PAGERANK):
            self.assertIn("spread", self.gyre("explain", *words, "--partitions", "3").stdout)
            self.assertIn("after superstep 3", self.relay(*words, plans=["--partitions 3", "--partitions 4", ""]))

    def test_autoinc_gives_no_number_twice(self) -> None:
        self.assert_resumed_each(self.relay(program("numbered")), "later", 4)

    def test_twins_stay_merged(self) -> None:
        self.assert_resumed_each(self.relay(program("twins")), "later", 4)

    def test_microsteps_pause(self) -> None:
        for plans in (["-j 1"], ["-j 4", "--partitions 3"]):
            self.assertGreater(self.relay(COMPONENTS, plans=plans).count("within the microsteps of component"), 2)

    def test_microsteps_pause_in_topological_order(self) -> None:
        """Microsteps that always pause never give up, so this begins from a checkpoint of supersteps."""
        self.write_edges([(vertex, vertex + step) for vertex in range(300) for step in (1, 2)])
        self.crash(program("deepest"), "--iteration", "incremental", after_checkpoint=1)
        self.crash(program("deepest"), after_checkpoint=60)
        process = self.attempt(program("deepest"))
        self.assertIn("within the microsteps of depth", process.stderr)
        self.assert_uninterrupted_answer(process, program("deepest"))

    def test_supersteps_go_on_from_microsteps_only_if_nothing_can_fail(self) -> None:
        text = Path(COMPONENTS).read_text(encoding="utf-8")
        self.write("p.dl", text.replace("component(y, l)", "component(y, l + 1)"))
        for name, note in ((COMPONENTS, "resuming"), ("p.dl", UNUSED)):
            self.crash(name, after_checkpoint=2)
            process = self.attempt(name, "--iteration", "bulk")
            self.assertIn(note, process.stderr)
            self.assert_uninterrupted_answer(process, name)

    def test_a_decomposed_fixpoint_keeps_its_finished_parts(self) -> None:
        self.write_edges(WIDE)
        for name in (FARNESS, program("streamed")):
            done = [int(parts) for parts in re.findall(r"after part (\d+)", self.relay(name, plans=["-j 1"]))]
            self.assertEqual(done, sorted(set(done)))
            self.assertGreater(len(done), 2)

    def test_streamed_rows_that_are_cheap_follow_those_that_were_saved(self) -> None:
        self.write_edges([edge for vertex in range(1, 1500) for edge in ((vertex, 0), (0, -vertex))])
        self.crash(program("streamed"), "-j", "1", after_checkpoint=3)
        self.assertIn("after part", self.gyre(program("streamed"), "--job-dir", "job", "-D", "out").stderr)
        self.gyre(program("streamed"))
        for name in ("path.csv", "crowd.csv"):
            self.assertTrue(self.read(f"out/{name}") == self.read(name), name)

    def test_a_fixpoint_that_was_begun_whole_stays_whole(self) -> None:
        self.crash(FARNESS, "--iteration", "incremental", after_checkpoint=3)
        self.assertIn("after superstep 3 of distance", self.relay(FARNESS, plans=["-j 1"]))

    def test_a_fixpoint_that_is_restricted_to_some_values_stays_so(self) -> None:
        self.crash(program("asked"), "--iteration", "incremental", after_checkpoint=3)
        self.assertIn("after superstep 2 of distance", self.relay(program("asked"), plans=["-j 1"]))

    def test_what_a_decomposed_fixpoint_gave_serves_any_plan(self) -> None:
        for first, second in (("-j 1", "--iteration incremental"), ("--iteration incremental", "--partitions 2")):
            for _ in range(100):
                if "of score" in self.attempt(program("reduced"), *first.split(), after_checkpoint=1).stderr:
                    break
            messages = self.relay(program("reduced"), plans=[second])
            self.assertIn("after superstep 2 of score", messages)

    def test_a_plan_that_cannot_decompose_begins_the_fixpoint_again(self) -> None:
        self.write_edges(WIDE)
        self.crash(FARNESS, "-j", "1", after_checkpoint=4)
        process = self.attempt(FARNESS, "--iteration", "incremental")
        self.assertIn(f"{UNUSED} of", process.stderr)
        self.assert_uninterrupted_answer(process, FARNESS)

    def test_units_and_their_sums_go_on_under_other_partitions(self) -> None:
        self.write_edges(WIDE)
        self.write("p.dl", Path(FARNESS).read_text(encoding="utf-8") + """
            .decl layer(hops: number, pairs: number, total: number) .output layer
            layer(d, n, t) :- distance(_, _, d), n = count : distance(_, _, d), t = sum v : distance(_, v, d).""")
        self.assertIn("after part", self.relay("p.dl", plans=["-j 1", "-j 1 --partitions 2"]))

    def test_ordinals_of_two_runs_never_meet(self) -> None:
        self.crash(program("ordinals"), after_checkpoint=4)
        process = self.attempt(program("ordinals"), "--partitions", "3")
        self.assertIn(f"{UNUSED} of before,", process.stderr)
        self.assert_uninterrupted_answer(process, program("ordinals"))

    def test_a_crash_at_each_point_of_writing(self) -> None:
        for sync in range(1, 16):
            self.assertTrue(was_killed(self.attempt(program("mutual"), "--partitions", "2", in_sync=sync)))
            self.assert_uninterrupted_answer(self.attempt(program("mutual")), program("mutual"))

    def test_many_blocks_of_rows(self) -> None:
        self.write_edges([(vertex, vertex // 50) for vertex in range(2_200_000)])
        self.crash(COMPONENTS, "--iteration", "incremental", after_checkpoint=1)
        process = self.attempt(COMPONENTS, "--partitions", "2")
        self.assertIn("after superstep 1 of component", process.stderr)
        self.assertEqual(self.read("out/component.csv"), "".join(f"{vertex}\t0\n" for vertex in range(2_200_000)))

    def test_checkpoints_of_format_1_still_resume(self) -> None:
        """Never write these anew: they stand for what users have stored."""
        stored = Path(__file__).with_name("format_1")
        for name, file, place, options in (("recursion", "program.dl", "superstep 2 of route", ()),
                                           ("block", "program.dl", "superstep 2 of score", ()),
                                           ("lanes", "units.dl", "part 64 of farness", ()),
                                           ("lanes", "units.dl", "part 64 of farness", ("--partitions", "3")),
                                           ("counted", "units.dl", "part 3 of path", ())):
            shutil.copytree(stored / name, self.checkpoint)
            words = (str(stored / file), "-F", str(stored), *options)
            process = self.attempt(*words)
            self.assertIn(f"after {place}", process.stderr)
            self.assertNotIn(UNUSED, process.stderr)
            self.assert_uninterrupted_answer(process, *words)
