"""The programs that a session of the REPL passes through on its way to a whole case."""
from dataclasses import replace
from random import Random

from tests.random.case import Case, Statement
from tests.random.draws import arrival, draw_for, late_share
from tests.random.sorts import literal

MOST_TYPED_ROWS = 100  # Of one input. Each query checks all typed text again.


def fact(relation: str, types: list[str], row: str) -> Statement:
    literals = map(literal, types, row.split("\t"))
    return Statement(f"{relation}({', '.join(literals)}).")


def with_late_rows_as_facts(case: Case, seed: int) -> Case:
    types, statements, inputs = case.relations(), list(case.statements), {}
    for name, rows in case.inputs.items():
        share = late_share(seed, name)
        late = dict.fromkeys([row for row in rows if draw_for(seed, row) < share][:MOST_TYPED_ROWS])
        statements += [fact(name, types[name], row) for row in late]
        inputs[name] = [row for row in rows if row not in late]
    return replace(case, statements=statements, inputs=inputs)


def versions(case: Case, seed: int) -> list[Case]:
    """They differ only in rules and facts outside blocks, none of which is repeated. The last means what `case` does.

    Most sessions only add facts. Others also add rules, and retract statements that a later step brings back.
    """
    random = Random(f"{seed} versions")
    count, edits_rules = random.choice([2, 2, 3, 4]), random.random() < 0.35
    whole = with_late_rows_as_facts(case, seed)
    written = set(case.statements)
    fixed, movable = [], []
    for statement, in_block in whole.with_places():
        if in_block or statement.start.startswith("."):
            fixed.append(statement)
        elif statement not in movable:
            movable.append(statement)

    def is_present(statement: Statement, step: int) -> bool:
        # A rule's literals are left out of the draws, since the shrinker drops them.
        subject = statement.start
        if edits_rules and 0 < step < count - 1 and draw_for(seed + step, subject) < 0.15:
            return False
        if ":-" in subject:
            late = 0.2 * edits_rules
        else:
            late = late_share(seed, subject.partition("(")[0]) if statement in written else 1
        return arrival(seed, subject, late, count) <= step

    return [replace(whole, statements=fixed + [each for each in movable if is_present(each, step)])
            for step in range(count)]
