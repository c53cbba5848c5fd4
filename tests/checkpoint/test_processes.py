"""Checkpoints that several processes write and read."""
from tests.checkpoint.jobs import COMPONENTS, PAGERANK, JobTest, program, was_killed

PLANS = ["--processes 3 -j 1", "", "--processes 2 -j 2"]


class ProcessesTest(JobTest):
    def test_any_number_of_processes_resumes(self) -> None:
        self.assert_resumed_each(self.relay(program("built"), "--iteration", "incremental", plans=PLANS), "route", 4)
        self.assert_resumed_each(self.relay(*PAGERANK, plans=PLANS), "rank", 5)
        self.assertIn("within the microsteps", self.relay(COMPONENTS, "-M", "NAMED_VERTICES", plans=PLANS))

    def test_a_crash_while_all_are_writing(self) -> None:
        self.assertTrue(was_killed(self.attempt(program("mutual"), "--processes", "3", in_sync=9)))
        resumed = self.attempt(program("mutual"), "--processes", "2")
        self.assertEqual(resumed.stderr.count("note: resuming"), 1)
        self.assert_uninterrupted_answer(resumed, program("mutual"))

    def test_damage_that_any_process_finds_gives_one_message(self) -> None:
        self.crash(program("mutual"), "--partitions", "2", after_checkpoint=1)
        for path in self.checkpoint.glob("*.rows"):
            path.write_bytes(path.read_bytes()[:-1] + b"\x7f")
        process = self.attempt(program("mutual"), "--processes", "3")
        self.assertEqual((process.returncode, process.stderr.count("error:")), (1, 1), process.stderr)
        self.assertIn("the checkpoint is damaged", process.stderr)
