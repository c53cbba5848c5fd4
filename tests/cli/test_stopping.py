"""Runs that would never end: signals, limits and the progress line."""
import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path
from typing import Any

from tests.cli.workspace import WorkspaceTest
from tests.queries.harness import PATIENCE_SECONDS

NEGATIVE_CYCLE = """
.decl edge(from: number, to: number)
.input edge
.decl distance(vertex: number, length: number) keep min(length)
distance(0, 0).
distance(w, d - 1) :- distance(v, d), edge(v, w).
.output distance
"""


class StoppingTest(WorkspaceTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.dl", NEGATIVE_CYCLE)
        self.write("edge.facts", "0\t1\n1\t0\n")
        self.write("distance.csv", "previous\n")

    def start(self, *words: str) -> subprocess.Popen[str]:
        process = self.enterContext(
            subprocess.Popen([self.binary, *words], cwd=self.folder, stderr=subprocess.PIPE, text=True))
        self.addCleanup(process.kill)
        return process

    def assert_left_nothing(self) -> None:
        self.assertEqual(self.read("distance.csv"), "previous\n")
        self.assertEqual(self.names() - {"pipe"}, {"p.dl", "edge.facts", "distance.csv"})

    def test_a_signal_ends_the_wait_for_a_program_or_an_input(self) -> None:
        os.mkfifo(self.folder / "pipe")
        for words in ("run pipe", "check pipe", "p.dl -i edge=pipe"):
            for number in (signal.SIGINT, signal.SIGTERM):
                with self.subTest(words=words, signal=number):
                    process = self.start(*words.split())
                    # Opening returns once the run has reached its end of the pipe.
                    with open(self.folder / "pipe", "w"):
                        process.send_signal(number)
                        self.assertIn("interrupted", process.communicate(timeout=PATIENCE_SECONDS)[1])
                    self.assertEqual(process.returncode, 130)
                    self.assert_left_nothing()

    def test_a_terminal_shows_progress_and_ctrl_c_names_the_relation(self) -> None:
        child, terminal = pty.fork()
        if child == 0:
            os.chdir(self.folder)
            os.execve(self.binary, ["gyre", "p.dl", "--timeout", str(PATIENCE_SECONDS)], os.environ | {"TERM": "xterm"})
        with open(terminal, "r+b", buffering=0) as screen:
            shown = b""
            while b"changed: distance" not in shown:
                shown += screen.read(1000)
            screen.write(b"\x03")
            status = os.waitpid(child, 0)[1]
            while not shown.endswith(b"\n"):
                shown += screen.read(1000)
        self.assertEqual(os.waitstatus_to_exitcode(status), 130)
        self.assertRegex(shown, rb"\r\d+ s, \d+ MB, superstep \d+")
        self.assertIn(b"\r\x1b[Kinterrupted: distance still changing", shown)
        self.assert_left_nothing()

    def test_the_timeout_names_the_relation_and_the_rule(self) -> None:
        messages = self.gyre("p.dl", "--timeout", "3", status=1).stderr
        self.assertRegex(messages, r"\Aerror: the --timeout of 3 s has passed: distance still changing.*p\.dl:6:1")
        self.assert_left_nothing()

    def stopped_profile(self, messages: str) -> Any:
        profile = json.loads(self.read("profile.json"))
        self.assertEqual(profile["stopped"] + "\n", messages)
        return profile

    def test_the_profile_is_written_after_a_timeout(self) -> None:
        profile = self.stopped_profile(
            self.gyre("p.dl", "--timeout", "2", "--profile", "profile.json", status=1).stderr)
        self.assertGreater(profile["seconds"]["evaluate"], 0)
        [loop] = profile["loops"]
        self.assertEqual((loop["relations"], loop["runs"]), (["distance"], 1))
        self.assertGreater(loop["seconds"], 0)
        self.assertGreater(len(loop["supersteps"]), 10)
        self.assertIn("p.dl:6:1", [rule["position"] for rule in profile["rules"]])

    def test_the_profile_has_a_rule_that_never_finished(self) -> None:
        self.write("p.dl", ".decl r(x: number)\nr(x) :- edge(x, _), y = range(0, 10 ^ 15), y % 7 = x + 9.\n"
                           ".decl edge(x: number, y: number) .input edge .output r")
        profile = self.stopped_profile(
            self.gyre("p.dl", "--timeout", "2", "--profile", "profile.json", status=1).stderr)
        self.assertEqual(profile["rules"][0]["position"], "p.dl:2:1")
        self.assertGreater(profile["rules"][0]["seconds"], 0.2)

    def test_the_page_is_written_after_a_signal(self) -> None:
        os.mkfifo(self.folder / "pipe")
        process = self.start("p.dl", "-i", "edge=pipe", "--profile", "profile.html")
        with open(self.folder / "pipe", "w"):
            process.send_signal(signal.SIGINT)
            message = process.communicate(timeout=PATIENCE_SECONDS)[1].strip()
        self.assertEqual(process.returncode, 130)
        self.assertRegex(self.read("profile.html"), f"(?s)Stopped.*{re.escape(message)}.*Phases")

    def test_the_profile_is_written_after_an_error_and_a_lack_of_memory(self) -> None:
        for rule in ("grows(2 * x) :- grows(x).", "grows(2 * x + y) :- grows(x), y = range(0, 2)."):
            with self.subTest(rule):
                self.write("p.dl", f".decl grows(x: number)\ngrows(1).\n{rule}\n.output grows")
                profile = self.stopped_profile(
                    self.gyre("p.dl", "--memory-limit", "400M", "--profile", "profile.json", status=1).stderr)
                self.assertGreater(len(profile["loops"][0]["supersteps"]), 10)

    def test_work_that_never_looks_at_the_cancellation_is_stopped_too(self) -> None:
        libc = next(word for word in Path("/proc/self/maps").read_text().split() if "/libc.so" in word)
        (self.folder / "libwait.so").symlink_to(libc)
        self.write("p.dl", ".functor sleep(seconds: number): number\n.decl slow(x: number)\nslow(@sleep(1000000)).\n"
                           ".output slow")
        messages = self.gyre("p.dl", "-L", ".", "-l", "wait", "--functor-bits", "32", "--timeout", "3",
                             "--profile", "profile.json", status=1).stderr
        self.assertGreater(self.stopped_profile(messages)["seconds"]["parse"], 0)
        self.assertRegex(messages, r"--timeout .* in the rule at p\.dl:3:1")
        self.assertNotIn("slow.csv", self.names())

    def test_the_memory_limit_names_the_relation_and_the_rule(self) -> None:
        rows = "(x: number)\ngrows(1).\ngrows(2 * x + y) :- grows(x), y = range(0, 2)."
        symbols = '(x: symbol)\ngrows("a").\ngrows(cat(x, "aaaaaaaaaaaaaaaa")) :- grows(x).'
        for rules in (rows, symbols):
            with self.subTest(rules):
                self.write("p.dl", f".decl grows{rules}\n.output grows")
                messages = self.gyre("p.dl", "--memory-limit", "400M", status=1).stderr
                self.assertRegex(messages, r"error: out of memory.*grows still changing.*p\.dl:3:1")
                self.assert_left_nothing()

    def test_symbols_and_records_count_against_the_memory_limit(self) -> None:
        doubling = '.decl grows(x: symbol)\ngrows("a").\ngrows(cat(x, x)) :- grows(x).\n'
        fields = range(100)
        records = f".type Wide = [{', '.join(f'f{n}: number' for n in fields)}]\n.decl grows(x: Wide)\n" \
                  f"grows([{', '.join('x' for _ in fields)}]) :- x = range(0, 1000000000).\n"
        for rules in (doubling, records):
            with self.subTest(rules[:40]):
                # The prompt has no watch on its resident memory, so only the count can stop it.
                process = self.gyre("repl", "--memory-limit", "100M", status=1,
                                    piped=rules + '?- n = count : grows(_).\n?- x = cat("go", "es on").\n')
                used = re.search(r"error: out of memory with (\d+) MB in use", process.stderr)
                self.assertTrue(used and 60 <= int(used[1]) <= 100, process.stderr)
                self.assertEqual(process.stdout, "goes on\n")

    def test_a_fixpoint_that_was_split_is_named_as_it_was_written(self) -> None:
        rule = "far(s, w, d - 1) :- far(s, v, d), (edge(v, w) ; edge(w, v))."
        self.write("p.dl", ".decl edge(from: number, to: number)\n.input edge\n"
                           ".decl far(source: number, vertex: number, length: number) keep min(length)\n"
                           f"far(s, s, 0) :- edge(s, _).\n{rule}\n.output far")
        self.assertIn("for each row of", self.gyre("explain", "p.dl").stdout)
        messages = self.gyre("p.dl", "--timeout", "2", status=1).stderr
        self.assertIn(f"passed: far still changing, with 0 of 2 parts done, in the rule at p.dl:5:1: {rule}", messages)

    def test_the_memory_limit_names_the_input(self) -> None:
        self.write("p.dl", ".decl word(text: symbol)\n.input word\n.printsize word")
        words = self.enterContext(subprocess.Popen(["seq", "-f", "%0999.0f", "2000000"], stdout=subprocess.PIPE))
        process = subprocess.run([self.binary, "p.dl", "-i", "word=-", "--memory-limit", "400M"], cwd=self.folder,
                                 stdin=words.stdout, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        self.assertRegex(process.stderr, "error: out of memory.* reading word")
