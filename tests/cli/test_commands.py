"""Options, exit statuses, and the files that a run reads and leaves."""
import gzip
import resource
import subprocess

from tests.cli.workspace import CLOSURE, WorkspaceTest

PATHS = "0\t1\n0\t2\n1\t2\n"
SNAP = "# Directed graph: a chain\r\n# Nodes: 3 Edges: 2\r\n# FromNodeId\tToNodeId\r\n0\t1\r\n1\t2\r\n"


class CommandsTest(WorkspaceTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.dl", CLOSURE)
        self.write_chain(2)

    def assert_finds_paths(self, *options: str, piped: str = "") -> None:
        self.gyre("p.dl", *options, piped=piped)
        self.assertEqual(self.read("path.csv"), PATHS)
        (self.folder / "path.csv").unlink()

    def test_wrong_usage_exits_with_2(self) -> None:
        for options in ("--nonsense", "-j many", "-i edge", "--iteration fast", "--timeout 0", "--timeout nan",
                        "--memory-limit much", "--memory-limit 4", "--memory-limit -1G", "--format json"):
            with self.subTest(options):
                self.assertIn(options.split()[0], self.gyre("p.dl", *options.split(), status=2).stderr)

    def test_errors_exit_with_1(self) -> None:
        self.write("bad.dl", ".decl a(x: number)\na(y) :- a(x).\n")
        for command in ("run", "check", "explain"):
            self.assertIn("bad.dl:2:3: error", self.gyre(command, "bad.dl", status=1).stderr)
            self.assertIn("absent.dl", self.gyre(command, "absent.dl", status=1).stderr)
        self.assertIn("absent.txt", self.gyre("p.dl", "-i", "edge=absent.txt", status=1).stderr)

    def test_check_reads_and_writes_no_data(self) -> None:
        self.write("edge.facts", "damaged\n")
        self.gyre("check", "p.dl")
        self.gyre("p.dl", "--parse-errors")
        self.assertEqual(self.names(), {"p.dl", "edge.facts"})

    def test_edge_lists_as_they_are_published(self) -> None:
        self.write("edge.facts", "damaged\n")
        self.write("snap.txt", SNAP)
        self.write("spaces.txt", "0 1\n1  2")
        (self.folder / "snap.txt.gz").write_bytes(gzip.compress(SNAP.encode()))
        for name in ("snap.txt", "spaces.txt", "snap.txt.gz", "-"):
            with self.subTest(name):
                self.assert_finds_paths("-i", f"edge={name}", piped=SNAP)

    def test_bad_input_leaves_the_previous_output(self) -> None:
        self.write("path.csv", "previous\n")
        self.write("bad.txt", SNAP + "2\tx\r\n")
        (self.folder / "cut.gz").write_bytes(gzip.compress(SNAP.encode())[:-6])
        self.assertRegex(self.gyre("p.dl", "-i", "edge=bad.txt", status=1).stderr, r'bad\.txt:6: error: .*"x"')
        self.assertIn("cut.gz", self.gyre("p.dl", "-i", "edge=cut.gz", status=1).stderr)
        self.assertEqual(self.read("path.csv"), "previous\n")

    def test_a_write_that_fails_half_way_leaves_the_previous_output(self) -> None:
        self.write("path.csv", "previous\n")
        self.write_chain(100)
        process = subprocess.run([self.binary, "p.dl"], cwd=self.folder, capture_output=True, text=True,
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.assertEqual(process.returncode, 1)
        self.assertIn("path.csv: error: cannot write", process.stderr)
        self.assertEqual((self.read("path.csv"), self.names()), ("previous\n", {"p.dl", "edge.facts", "path.csv"}))

    def test_options_that_steer_souffle_change_nothing(self) -> None:
        for options in ("-c", "--compile -j auto", "-m *", "--magic-transform=path -z A,B", "-W all --wno=a --wno=b",
                        "--no-preprocessor", "-w -F. -D.", "--inline-exclude=path", "-v"):
            with self.subTest(options):
                self.assert_finds_paths(*options.split())

    def test_options_that_ask_for_something_else_name_the_alternative(self) -> None:
        for options, advice in (("-o p", "gyre compile"), ("-g p.cpp", "gyre compile"), ("-t explain", "gyre repl"),
                                ("-p p.log", "--profile"), ("--show=initial-ram", "gyre explain")):
            with self.subTest(options):
                self.assertIn(advice, self.gyre(*options.split(), "p.dl", status=2).stderr)

    def test_pragmas_on_the_command_line(self) -> None:
        self.gyre("p.dl", "-P", "output-dir:out")
        self.assertEqual(self.read("out/path.csv"), PATHS)
        self.write("old.dl", ".type A <: number .type B <: number .decl a(x: A) .decl b(x: B) a(1). b(x) :- a(x).")
        self.gyre("old.dl", status=1)
        self.gyre("old.dl", "--legacy")

    def test_a_malformed_pattern_satisfies_neither_match_nor_its_negation(self) -> None:
        self.write("p.dl", '.decl p, m(x: symbol) p("a["). p("a."). m(x) :- p(x), match(x, "a["). .output m\n'
                           'm(x) :- p(x), !match(x, "a.").')
        self.assertIn('warning: the pattern "a["', self.gyre("p.dl").stderr)
        self.assertEqual(self.read("m.csv"), "a.\n")

    def test_an_inline_relation_has_no_file(self) -> None:
        self.write("p.dl", ".decl e, r(x: number) .decl i(x: number) inline e(1). i(x) :- e(x). r(x) :- i(x).")
        self.write("seven.txt", "7\n")
        self.assertIn("'i' is inline", self.gyre("p.dl", "-i", "i=seven.txt", status=1).stderr)
        self.assertIn("'i' is inline", self.gyre("p.dl", "--output", "i=i.csv", status=1).stderr)

    def test_two_relations_cannot_share_a_file(self) -> None:
        self.write("p.dl", ".decl a, b(x: number) a(1). b(2).")
        process = self.gyre("p.dl", "--output", "a=same.tsv", "--output", "b=./same.tsv", status=1)
        self.assertIn("both a and b", process.stderr)
        self.assertNotIn("same.tsv", self.names())

    def test_an_error_shows_the_rule_as_written(self) -> None:
        self.write("p.dl", ".decl e, p(x: number, y: number) e(1, 2). e(2, 4). p(x, y) :- e(x, y).\n"
                           "p(x, z) :- p(x, y),\n  e(y, z), 10 / (z - 4) != 99.\n.printsize p")
        self.assertIn("in the rule at p.dl:2:1\n  p(x, z) :- p(x, y),", self.gyre("p.dl", status=1).stderr)

    def test_a_parameter_that_stands_for_another_names_it(self) -> None:
        self.write("p.dl", ".comp C { .param n: number }\n.param size: number = 1\n.init a = C(n = $size)")
        self.assertIn("the same parameter as '$size'", self.gyre("p.dl", "-p", "a.n=2", status=1).stderr)

    def test_a_relation_given_on_the_command_line_is_not_called_empty(self) -> None:
        self.write("p.dl", ".decl r(x: number)\n.printsize r")
        process = self.gyre("p.dl", "-i", "r=-", piped="1\n2\n")
        self.assertEqual((process.stdout, process.stderr), ("r\t2\n", ""))
