"""Programs beside their answers, which are model-derived. Each runs under several plans.

A case is a folder with program.dl, perhaps facts/ and options.txt, and either expected/, with a file for each
output in any order of rows, or error.txt, with one fragment of the message a line, in any letter case.
"""
import re
from pathlib import Path

from tests.queries.harness import ProgramTest, attempt, read_rows

PLANS = ["", "-j 1 --iteration bulk", "-j 8 --iteration incremental --partitions 3"]
FLOAT = re.compile(r"-?\d+(\.\d+(e[-+]?\d+)?|e[-+]?\d+)")


class CasesTest(ProgramTest):
    def check_case(self, case: Path, options: list[str]) -> None:
        if (case / "facts").is_dir():
            options = ["-F", "facts", *options]
        if (case / "options.txt").exists():
            options = [*(case / "options.txt").read_text(encoding="utf-8").split(), *options]
        if (case / "error.txt").exists():
            results = attempt(case / "program.dl", *options)
            self.assertEqual(results.status, 1, results.messages)
            for fragment in (case / "error.txt").read_text(encoding="utf-8").splitlines():
                self.assertIn(fragment.lower(), results.messages.lower())
            return
        relations = self.run_program(case / "program.dl", *options).relations
        self.assertEqual(relations.keys(), {path.stem for path in case.glob("expected/*.csv")})
        for name, rows in relations.items():
            expected = [[float(field) if FLOAT.fullmatch(field) else field for field in row]
                        for row in sorted(read_rows(case / f"expected/{name}.csv"))]
            self.assert_rows(sorted(rows), expected, tolerance=1e-9)

    def test_cases(self) -> None:
        programs = sorted(Path(__file__).parent.glob("*/program.dl"))
        self.assertTrue(programs)
        for program in programs:
            for options in PLANS:
                with self.subTest(case=program.parent.name, options=options):
                    self.check_case(program.parent, options.split())
