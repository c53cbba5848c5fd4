"""`gyre live`."""
import json
import os
import signal
import subprocess

from tests.repl.harness import CLOSURE, FolderTest, gyre

PATHS = CLOSURE + ".input edge .output path"


def lines(text: str) -> str:
    """A space stands for a tab, and a semicolon for the end of a line."""
    return text.replace("; ", "\n").replace(" ", "\t") + "\n"


class LiveTest(FolderTest):
    def live(self, program: str, feed: str, *options: str) -> subprocess.CompletedProcess[str]:
        self.write("p.dl", program)
        return gyre(self.folder, "live", "p.dl", *options, text=feed)

    def test_net_changes_of_each_batch(self) -> None:
        self.write("edge.facts", lines("1 2; 2 3"))
        process = self.live(PATHS, lines("- edge 1 2; + edge 3 4; + edge 8 9; - edge 8 9; - edge 5 5; commit; "
                                         "+ edge 2 3; commit; commit; - edge 3 4").rstrip())
        self.assertEqual((process.returncode, process.stderr), (0, ""))
        self.assertEqual(process.stdout, lines(
            "+ path 1 2; + path 1 3; + path 2 3; commit; - path 1 2; - path 1 3; + path 2 4; + path 3 4; commit; "
            "commit; commit; - path 2 4; - path 3 4; commit"))

    def test_a_bad_line_rejects_its_batch(self) -> None:
        for line, cause in [("+ edge 1 x", '`edge.to`: "x"'), ("+ edge 1", "has 2 columns"),
                            ("+ path 1 2", "no .input"),
                            ("edge 1 2", "expected `commit`"), ("+ edge 1 ", "optional"),
                            ('+ edge 1 "2"x', "expected")]:
            with self.subTest(line):
                process = self.live(PATHS, lines(f"+ edge 1 2; {line}; + edge 2 3; commit; + edge 2 3"))
                self.assertEqual((process.returncode, process.stdout),
                                 (1, lines("commit; rejected; + path 2 3; commit")))
                self.assertRegex(process.stderr, f"starts empty\n<stdin>:2: error: .*{cause}")

    def test_an_error_leaves_the_state_as_it_was(self) -> None:
        process = self.live(".decl n(x: number) .input n .decl r(x: number) .output r\nr(6 / x) :- n(x).",
                            lines("+ n 1; + n 2; commit; + n 1; - n 2; - n 3; + n 0; commit; "
                                  "- n 1; + n 6; commit; - n 2"))
        self.assertEqual(process.stdout,
                         lines("commit; + r 3; + r 6; commit; rejected; - r 6; + r 1; commit; - r 3; commit"))
        self.assertIn("by zero", process.stderr)

    def test_a_row_that_cannot_be_printed_rejects_its_batch(self) -> None:
        process = self.live(".decl s(x: symbol) .input s .decl r(x: symbol) .output r\nr(substr(x, 0, 1)) :- s(x).",
                            lines("+ s é; + s ab; commit; + s ac"))
        self.assertEqual(process.stdout, lines("commit; rejected; + r a; commit"))

    def test_values_are_quoted_as_in_a_tsv(self) -> None:
        feed = '+\ts\t""\n+\ts\t"a\tb"\n+\ts\t"say ""x""\ncommit\n"\n+\tflag\n'
        process = self.live(".decl s(x: symbol) .input s .output s .decl flag() .input flag .output flag",
                            "\ufeff" + feed + "commit\r\n")
        self.assertEqual(process.stdout, f"commit\n{feed}commit\n")

    def test_a_limit_and_the_facts_of_the_program(self) -> None:
        process = self.live('.decl n(x: number) .input n .output n(order="x desc", limit=2) n(5).',
                            lines("+ n 9; + n 7; + n 1; commit; - n 1; commit; - n 9; - n 5"))
        self.assertEqual(process.stdout,
                         lines("+ n 5; commit; - n 5; + n 9; + n 7; commit; commit; - n 9; + n 5; commit"))

    def test_options_of_a_run(self) -> None:
        self.write("e.csv", "from,to\n1,2\n")
        self.live(CLOSURE + ".param k: number path($k, $k).", lines("+ edge 2 3"), "-i", "edge=e.csv", "-p", "k=7",
                  "--output", "path=last.tsv", "--profile", "p.json")
        self.assertEqual(self.read("last.tsv"), lines("1 2; 1 3; 2 3; 7 7"))
        self.assertTrue(json.loads(self.read("p.json"))["rules"])
        self.assertIn("standard input has the changes", self.live(PATHS, "", "-i", "edge=-").stderr)
        self.assertIn("cannot open", self.live(PATHS, "", "-F", "missing").stderr)

    def test_it_answers_before_the_input_ends_and_stops_at_ctrl_c(self) -> None:
        self.write("p.dl", PATHS)
        with subprocess.Popen([os.environ["GYRE"], "live", "p.dl"], cwd=self.folder, text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert process.stdin and process.stdout
            print(lines("+ edge 1 2; commit"), file=process.stdin, flush=True)
            self.assertEqual("".join(process.stdout.readline() for _ in range(3)), lines("commit; + path 1 2; commit"))
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), 130)
