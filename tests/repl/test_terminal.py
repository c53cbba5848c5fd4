"""Drives the prompt through a pseudo-terminal."""
import os

import pexpect

from tests.queries.harness import PATIENCE_SECONDS
from tests.repl.harness import CLOSURE, FolderTest

PROMPT = "gyre> "
LEFT, UP, BACKSPACE = "\x1b[D", "\x1b[A", "\x7f"
CTRL_A, CTRL_C, CTRL_D, CTRL_R = "\x01", "\x03", "\x04", "\x12"


class TerminalTest(FolderTest):
    def start(self, no_color: str = "1") -> None:
        environment = os.environ | {"TERM": "xterm", "HOME": str(self.folder), "XDG_STATE_HOME": "",
                                    "NO_COLOR": no_color, "LC_ALL": "C"}
        self.child = pexpect.spawn(os.environ["GYRE"], cwd=str(self.folder), env=environment, encoding="utf-8",
                                   timeout=PATIENCE_SECONDS, dimensions=(24, 200))
        self.addCleanup(self.child.close)
        self.child.expect_exact(PROMPT)

    def enter(self, keys: str, prompt: str = PROMPT) -> list[str]:
        """The lines printed before the next prompt."""
        self.child.send(keys + "\r")
        self.child.expect(f"\n{prompt}")
        return str(self.child.before).replace("\r", "").split("\n")[1:]

    def leave(self) -> None:
        self.child.send(CTRL_D)
        self.child.expect(pexpect.EOF)
        self.child.close()
        self.assertEqual(self.child.exitstatus, 0)

    def test_a_session(self) -> None:
        self.write("closure.dl", CLOSURE + "edge(7, 8).")
        self.start()
        self.assertEqual(self.enter(":lo\tclo\t"), [])
        self.enter(f"dge(1, 3).{LEFT}{LEFT}{BACKSPACE}2{CTRL_A}e")
        self.enter("edge(2,", prompt=" ...> ")
        self.enter("100).")
        self.assertIn("error: 'edge' has 2 columns", self.enter("edge(1).")[0])

        self.enter(".decl endless(x: number) keep max(x)")
        self.enter("endless(0). endless(x + 1) :- endless(x).")
        self.child.send("?- endless(x).\r")
        self.assertEqual(self.child.expect([f"\n{PROMPT}", pexpect.TIMEOUT], timeout=0.5), 1)
        self.child.send(CTRL_C)
        self.child.expect(f"interrupted.*\n{PROMPT}")

        self.enter("edge(100,", prompt=" ...> ")
        self.child.send(CTRL_C)
        self.child.expect_exact(PROMPT)

        *table, summary = self.enter("?- pa\t(1, target).")
        self.assertEqual(table, ["target", "------", "     2", "   100"])
        self.assertRegex(summary, r"^2 rows \([\d.]+ m?s\)$")
        self.leave()

    def test_history_lasts_and_is_searched(self) -> None:
        self.start()
        self.enter("?- x = 6 * 7.")
        self.enter('?- y = "é漢", z = 1.')
        self.leave()
        self.start()
        self.assertEqual(self.enter(UP)[:3], ["y    z", "---  -", "é漢  1"])
        self.assertIn("42", self.enter(f"{CTRL_R}6 "))

    def test_a_long_table_is_shortened(self) -> None:
        self.start()
        lines = self.enter("?- x = range(0, 1000).")
        self.assertEqual([line.strip() for line in lines[2:-1]], [str(number) for number in range(40)])
        self.assertIn("1000 rows, the first 40 shown", lines[-1])

    def test_colour_and_control_characters(self) -> None:
        self.write("s.facts", "a\x1b[2Jb\n")
        self.start(no_color="")
        self.enter(".decl s(x: symbol) .input s")
        heading, _, row, _ = self.enter("?- s(x).")
        self.assertEqual(heading, "\x1b[1mx\x1b[0m")
        self.assertNotIn("\x1b", row)
