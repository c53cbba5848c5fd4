"""`Session.why`."""
import unittest

import gyre

from tests.why.test_why import CLOSURES, EDGES, rows


class SessionTest(unittest.TestCase):
    def test_answers_follow_inserted_and_removed_rows(self) -> None:
        with gyre.Session(EDGES + CLOSURES[0]) as session:
            session.insert("edge", [(1, 2), (2, 3)])
            answer = session.why("path(1, 3)")
            self.assertEqual((answer.holds, rows(answer, "edge")), (True, [[1, 2], [2, 3]]))
            self.assertIn("edge(2, 3)  from <input>", str(answer))
            self.assertIn("path(1, 3)", answer.html)
            session.remove("edge", [(2, 3)])
            self.assertEqual([attempt["failed_as"] for attempt in session.why("path(1, 3)")["attempts"]],
                             ["edge(1, 3)", "edge(2, 3)"])
            with self.assertRaisesRegex(gyre.Error, "did you mean 'path'"):
                session.why("paths(1, 3)")
