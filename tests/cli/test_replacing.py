"""What becomes of the files that a run replaces."""
import contextlib
import os
import resource
import sqlite3
import subprocess

from tests.cli.workspace import CLOSURE, WorkspaceTest
from tests.queries.harness import PATIENCE_SECONDS

FAILING = '.decl late(n: number)\nlate(1 / (x - x)) :- edge(x, _).\n.output late\n'


class ReplacingTest(WorkspaceTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.dl", CLOSURE)
        self.write_chain(3)

    def tables(self, name: str) -> dict[str, int]:
        with contextlib.closing(sqlite3.connect(self.folder / name)) as database:
            names = [row[0] for row in database.execute("SELECT name FROM sqlite_master")]
            return {table: database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in names}

    def test_a_run_that_fails_after_streaming_replaces_nothing(self) -> None:
        self.write("p.dl", CLOSURE + FAILING)
        self.assertIn("stream", self.gyre("explain", "p.dl").stdout)
        self.write("path.csv", "previous\n")
        self.assertIn("division by zero", self.gyre("p.dl", status=1).stderr)
        self.assertEqual(self.read("path.csv"), "previous\n")
        self.assertEqual(self.names(), {"p.dl", "edge.facts", "path.csv"})

    def test_an_output_that_cannot_be_written_keeps_the_earlier_ones_back(self) -> None:
        self.gyre("p.dl", "--output", "path=old.db", "--output", "edge=old.db")
        self.assertEqual(self.tables("old.db"), {"path": 6, "edge": 3})
        self.write_chain(4)
        self.write("good.dl", CLOSURE + '.output edge\n.decl text(s: symbol)\ntext("a\\tb").\n')
        self.write("p.dl", self.read("good.dl") + ".output text\n")
        for words in ("", "--output path=old.db --output edge=old.db", "--output path=new.db --output edge=new.db"):
            with self.subTest(words):
                self.assertIn("cannot write", self.gyre("p.dl", *words.split(), status=1).stderr)
                self.assertEqual(self.names(), {"p.dl", "good.dl", "edge.facts", "old.db"})
                self.assertEqual(self.tables("old.db"), {"path": 6, "edge": 3})
        self.gyre("repl", "p.dl", piped=":run p.dl\n", status=1)
        self.assertNotIn("path.csv", self.names())
        self.gyre("good.dl", "--output", "path=old.db", "--output", "edge=./old.db")
        self.assertEqual(self.tables("old.db"), {"path": 10, "edge": 4})

    def test_more_outputs_than_descriptors(self) -> None:
        self.write("p.dl", "".join(f".decl r{n}(x: number)\nr{n}({n}).\n.output r{n}\n" for n in range(200)))
        subprocess.run([self.binary, "p.dl", "-D", "out"], cwd=self.folder, check=True, timeout=PATIENCE_SECONDS,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
        self.assertEqual({path.name: path.read_text() for path in (self.folder / "out").iterdir()},
                         {f"r{n}.csv": f"{n}\n" for n in range(200)})

    def set_access(self, *words: str) -> None:
        if subprocess.run(["setfacl", *words], cwd=self.folder, capture_output=True).returncode != 0:
            self.skipTest("this file system has no access control lists")

    def access(self) -> str:
        return subprocess.check_output(["getfacl", "-n", "path.csv"], cwd=self.folder, text=True)

    def test_a_file_keeps_its_access_control_list_and_attributes(self) -> None:
        self.write("path.csv", "previous\n")
        self.set_access("--set", "u::rw,u:4321:rw,g::-,o::-", "path.csv")
        with contextlib.suppress(OSError):
            os.setxattr(self.folder / "path.csv", "user.origin", b"survey")
        before = self.access(), sorted(os.listxattr(self.folder / "path.csv"))
        self.gyre("p.dl")
        self.assertNotEqual(self.read("path.csv"), "previous\n")
        self.assertEqual((self.access(), sorted(os.listxattr(self.folder / "path.csv"))), before)

    def test_a_file_without_a_list_takes_none_from_its_folder(self) -> None:
        self.write("path.csv", "previous\n")
        (self.folder / "path.csv").chmod(0o640)
        self.set_access("-m", "default:u:4321:rw", ".")
        before = self.access()
        self.gyre("p.dl")
        self.assertEqual(self.access(), before)
