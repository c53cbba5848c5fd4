"""Batches of additions and removals that lead, by way of other inputs, to those of a case."""
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from tests.random.case import Case
from tests.random.draws import draw_for, late_share
from tests.random.judge import Outcome, Verdict, reference_command, run

Row = tuple[str, str]  # A relation, and a line of its file.
SINGLE_ROW = 0.0


@dataclass(frozen=True)
class Step:
    case: Case
    expected: Outcome
    changes: list[tuple[str, Row]]  # Each with its sign. The first step has none.


def same_value(line: str) -> str:
    return "\t".join("0.0" if field == "-0.0" else field for field in line.split("\t"))


def states(rows: list[Row], seed: int) -> Iterator[set[Row]]:
    """All but the last, which has every row."""
    random = Random(f"{seed} states")
    count, rates = random.choice([(1, [1.0]), (2, [0.05, 0.3]), (3, [SINGLE_ROW, 0.02, 0.1, 0.6]),
                                  (5, [SINGLE_ROW, 0.05]),
                                  (12, [SINGLE_ROW, SINGLE_ROW, SINGLE_ROW, 0.03])])
    present = {row for row in rows if count > 3 or draw_for(seed, row[1]) >= late_share(seed, row[0])}
    yield present
    for step in range(1, count):
        rate = random.choice(rates)
        draws = {row: draw_for(seed + step, str(row)) for row in rows}
        present = present ^ {row for row in rows if draws[row] <= max(rate, min(draws.values()))}
        yield present


def batch(case: Case, rows: list[Row], touched: set[Row], present: set[Row], seed: int) -> list[tuple[str, Row]]:
    """Also names rows that stay as they are, repeats some, and first does the opposite with others."""
    # These count each line that is added, until the row is removed.
    summed = {each.start.split()[1].partition("(")[0] for each in case.statements if "keep sum" in each.start}
    noise = Random(seed).choice([0, 0, 0.1])
    early, late = [], []
    for row in rows:
        draw, sign = draw_for(seed, f"noise {row}"), "+" if row in present else "-"
        if draw < noise:
            early.append(("+-"[draw < noise / 2], row))
        if row in touched or draw < 2 * noise:
            late += [("-", row)] * (row[0] in summed) + [(sign, row)]
    return early + late


def history(case: Case, seed: int) -> list[Step]:
    """A batch is right whether or not the failing batches before it were applied."""
    rows = list(dict.fromkeys((name, same_value(line)) for name, lines in case.inputs.items() for line in lines))
    steps: list[Step] = []
    before: set[Row] = set()
    touched: set[Row] = set()
    for number, present in enumerate([*states(rows, seed), set(rows)]):
        part = replace(case, inputs={name: [line for line in lines if (name, same_value(line)) in present]
                                     for name, lines in case.inputs.items()})
        # A part of the input may lack the row that ends a loop.
        if not (expected := run(part, reference_command(part))).is_usable:
            continue
        touched |= present ^ before
        changes = batch(case, rows, touched, present, seed + 1000 * number) if steps else []
        steps.append(Step(part, expected, changes))
        before = present
        if expected.verdict == Verdict.SUCCEEDS or len(steps) == 1:
            touched = set()
    return steps


def change_lines(step: Step) -> list[str]:
    """As `gyre live` reads them."""
    types = step.case.relations()

    def fields(name: str, line: str) -> Iterator[str]:
        for type_name, field in zip(types[name], line.split("\t")):
            is_bare = '"' not in field and (field or type_name.endswith("?"))
            yield field if is_bare else '"' + field.replace('"', '""') + '"'

    return ["\t".join([sign, name, *fields(name, line)]) for sign, (name, line) in step.changes]


def values_in(line: str) -> list[str | None]:
    """Those of such a line, with its sign and relation. A missing one is None."""
    return [field[1:-1].replace('""', '"') if field.startswith('"') else field or None for field in line.split("\t")]
