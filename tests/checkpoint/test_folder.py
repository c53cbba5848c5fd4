"""What a job's folder refuses, and what it leaves alone."""
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from tests.checkpoint.crashing import JOB
from tests.checkpoint.jobs import EDGES, JobTest
from tests.cli.test_stopping import NEGATIVE_CYCLE
from tests.queries.harness import PATIENCE_SECONDS, ROOT

PROGRAM = """
#include "step.h"
.param start: number = 0
.decl edge(from: number, to: number)
.input edge
.decl blocked(vertex: number)
.decl route(vertex: number, hops: number, name: symbol) keep min(hops, name)
route($start, 0, "").
route(y, h + STEP, cat(n, "/", to_string(y))) :- route(x, h, n), edge(x, y), !blocked(y).
.output route
"""
RUN = ("p.dl", "--iteration", "incremental")


class FolderTest(JobTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.dl", PROGRAM)
        self.write("step.h", "#ifndef STEP\n#define STEP 1\n#endif\n")
        self.crash(*RUN, after_checkpoint=2)

    def stored(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.checkpoint.iterdir() if path.name != "lock"}

    def named_files(self) -> dict[str, bytes]:
        stored = self.stored()
        return {name: data for name, data in stored.items() if name.encode() in b"manifest" + stored["manifest"]}

    def assert_refused(self, cause: str, *options: str) -> None:
        before = self.stored()
        process = self.attempt(*RUN, *options)
        self.assertEqual(process.returncode, 1, process.stderr)
        self.assertIn(cause, process.stderr)
        self.assertFalse(list(self.folder.glob("out/*")))
        self.assertEqual(self.stored().get("manifest"), before.get("manifest"))

    def assert_resumes(self, *options: str) -> None:
        process = self.attempt(*RUN, *options)
        self.assertIn("resuming from job/gyre-checkpoint after superstep 2 of route", process.stderr)
        self.assert_uninterrupted_answer(process, *RUN)

    def test_another_program_is_refused(self) -> None:
        for options in ("-M STEP=2", "--overflow wrap", "--output edge=edge.csv"):
            self.assert_refused("is of another program", *options.split())
        for name in ("p.dl", "step.h"):
            text = self.read(name)
            self.write(name, text.replace("STEP 1", "STEP 2").replace('"/"', '"-"'))
            self.assert_refused("is of another program")
            self.write(name, text)
        self.assert_resumes()

    def test_other_parameters_are_refused(self) -> None:
        self.assert_refused("other parameters (start was 0, and is 1)", "-p", "start=1")
        self.assert_resumes("-p", "start=0")

    def test_other_input_is_refused(self) -> None:
        self.write("blocked.txt", "3\n")
        self.assert_refused("the rows of blocked differ", "-i", "blocked=blocked.txt")
        swapped = [(EDGES[0][0], EDGES[5][1]), *EDGES[1:5], (EDGES[5][0], EDGES[0][1]), *EDGES[6:]]
        for edges in (EDGES[1:], swapped, EDGES[:0]):
            self.write_edges(edges)
            self.assert_refused("the rows of edge differ")

    def test_the_same_rows_may_come_from_another_file(self) -> None:
        self.write("saved.csv", "from,to\r\n" + "".join(f"{a},{b}\r\n" for a, b in reversed(EDGES)))
        self.assert_resumes("-i", "edge=saved.csv")

    def test_damage_is_refused(self) -> None:
        files = self.named_files()
        self.assertEqual(len(files), 3)
        for name, data in files.items():
            places = (0, 8, 20, len(data) // 2, len(data) - 1)
            flipped = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1:] for at in places]
            others = [other for other in files.values() if other != data]
            for damaged in (b"", data[:-1], bytes(len(data)), *flipped, *others):
                (self.checkpoint / name).write_bytes(damaged)
                self.assert_refused(f"{name}: error: the checkpoint is damaged")
            if name != "manifest":
                (self.checkpoint / name).unlink()
                self.assert_refused("the file is missing")
            (self.checkpoint / name).write_bytes(data)
        self.assert_resumes()

    def test_a_later_format_is_refused(self) -> None:
        manifest = self.checkpoint / "manifest"
        manifest.write_bytes(manifest.read_bytes().replace(b"gyre checkpoint 1", b"gyre checkpoint 2"))
        self.assert_refused("resume with a later Gyre")

    def test_a_full_disk_leaves_the_last_checkpoint(self) -> None:
        before = self.named_files()
        process = subprocess.run(
            [self.binary, *RUN, *JOB], cwd=self.folder, capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before["manifest"]) - 10,) * 2))
        self.assertEqual(process.returncode, 1, process.stderr)
        self.assertIn("manifest.next: error: cannot write", process.stderr)
        self.assertEqual(self.stored(), before)
        self.assert_resumes()

    def test_only_the_users_files_remain(self) -> None:
        names = ["job/manifest", "job/0123456789abcdef.rows", "job/gyre-checkpoint/notes.rows"]
        for name in names:
            self.write(name, "mine")
        self.assertEqual(self.attempt(*RUN).returncode, 0)
        self.assertEqual({path for path in self.folder.glob("job/**/*") if path.is_file()},
                         {self.folder / name for name in names})
        self.assertEqual({self.read(name) for name in names}, {"mine"})
        self.assertNotIn("resuming", self.attempt(*RUN).stderr)

    def test_a_farms_folder_is_refused(self) -> None:
        (self.folder / "job/gyre-farm").mkdir()
        self.assert_refused("belongs to a `gyre farm`")

    def test_bad_options_are_refused(self) -> None:
        self.assertIn("cannot create", self.gyre(*RUN, "--job-dir", "p.dl", status=1).stderr)
        self.gyre(*RUN, "--job-dir", "", status=2)
        self.gyre(*RUN, "--checkpoint-interval", "1", status=2)
        self.gyre(*RUN, "--job-dir", "job", "--checkpoint-interval", "-1", status=2)

    def test_by_default_a_long_run_takes_checkpoints_and_keeps_others_out(self) -> None:
        self.write("endless.dl", NEGATIVE_CYCLE)
        words = ["endless.dl", "-j", "1", "--job-dir", "long"]
        first = self.enterContext(subprocess.Popen([self.binary, *words], cwd=self.folder, stderr=subprocess.DEVNULL))
        self.addCleanup(first.kill)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (self.folder / "long/gyre-checkpoint/manifest").exists():
            self.assertTrue(first.poll() is None and time.monotonic() < deadline)
            time.sleep(0.05)
        first.send_signal(signal.SIGSTOP)  # It need not keep a core busy.
        self.assertIn("another run is using the --job-dir long", self.gyre(*words, status=1).stderr)
        first.terminate()
        first.send_signal(signal.SIGCONT)
        self.assertEqual(first.wait(), 130)
        self.assertIn("other input", self.gyre(*words, "-i", "edge=-", piped="1 2\n", status=1).stderr)

    def test_another_library_of_functors_is_refused(self) -> None:
        shutil.rmtree(self.checkpoint)
        library = Path(self.binary).parent / "tests/functions/libsample_functors.so"
        shutil.copy(library, self.folder / "libfunctors.so")
        self.write("p.dl", ".functor least(): number\n" + PROGRAM.replace("h + STEP", "max(h + 1, @least())"))
        self.crash(*RUN, after_checkpoint=2)
        (self.folder / "libfunctors.so").write_bytes(library.read_bytes() + b"rebuilt")
        self.assert_refused("the library of the functor least differs")
        shutil.copy(library, self.folder / "libfunctors.so")
        self.assert_resumes()

    def test_another_width_of_functors_is_refused(self) -> None:
        shutil.rmtree(self.checkpoint)
        subprocess.run(["cc", "-shared", "-fPIC", "-o", self.folder / "libfunctors.so",
                        ROOT / "tests/functions/library/either_width.c"], check=True)
        self.write("p.dl", ".functor sub(number, number): number\n" + PROGRAM.replace("h + STEP", "h + @sub(2, 1)"))
        self.crash(*RUN, "--functor-bits", "32", after_checkpoint=2)
        self.assert_refused("the library of the functor sub differs", "--functor-bits", "64")
