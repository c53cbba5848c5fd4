"""The reference evaluator shares compiler/lower with the engine, so these tests compute their answers in Python."""
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tests.cli.workspace import WorkspaceTest

Row = tuple[int | float | str, ...]

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}


@dataclass(frozen=True)
class Part:
    """Statements that define the output `relation`, and the rows that it must have."""
    relation: str
    text: str
    rows: set[Row]


def atom(relation: str, terms: Iterable[object]) -> str:
    return f"{relation}({', '.join(map(str, terms))})"


def declaration(relation: str, arity: int) -> str:
    return ".decl " + atom(relation, (f"c{column}: number" for column in range(arity)))


class LoweringTest(WorkspaceTest):
    def assert_rows(self, parts: Sequence[Part], *options: str, shared: str = "",
                    read: Callable[[str], int | float | str] = int) -> None:
        """All parts run as one program, which saves starting the compiler for each."""
        self.write("p.dl", "\n".join([shared, *(f"{part.text}\n.output {part.relation}" for part in parts)]))
        self.gyre("run", "p.dl", "-w", "-j", "1", *options)
        for part in parts:
            lines = self.read(f"{part.relation}.csv").splitlines()
            self.assertCountEqual([tuple(map(read, line.split("\t"))) for line in lines], part.rows, part.text[:2000])
