"""The programs that a session of the REPL passes through on its way to a whole case."""
from collections import Counter
from dataclasses import replace
from random import Random

from tests.random.case import Case, Statement
from tests.random.draws import arrival, draw_for, late_share
from tests.random.sorts import literal

MOST_TYPED_ROWS = 100  # Of one input. Each query checks all typed text again.


def fact(relation: str, types: list[str], row: str) -> Statement:
    literals = map(literal, types, row.split("\t"))
    return Statement(f"{relation}({', '.join(literals)}).")


def same_row(statement: Statement) -> str:
    return statement.start.replace("-0.0", "0.0")


def typed_rows(case: Case, seed: int) -> dict[Statement, tuple[str, str]]:
    """The rows of inputs that a session may type or retract, as facts."""
    types, rows = case.relations(), {}
    for name, lines in case.inputs.items():
        share = late_share(seed, name)
        for line in [line for line in lines if draw_for(seed, line) < share][:MOST_TYPED_ROWS]:
            rows[fact(name, types[name], line)] = (name, line)
    return rows


def with_rows_in_files(version: Case, case: Case, seed: int) -> Case:
    """What the version has of `typed_rows` goes back to the inputs."""
    rows = {statement: row for statement, row in typed_rows(case, seed).items() if statement not in case.statements}
    moved = [rows[each] for each in version.statements if each in rows]
    return replace(version, statements=[each for each in version.statements if each not in rows],
                   inputs={name: lines + [line for own, line in moved if own == name]
                           for name, lines in version.inputs.items()})


def versions(case: Case, seed: int) -> list[Case]:
    """They differ only in rules and facts outside blocks, none of which is repeated. The last means what `case` does.

    Most sessions add facts, and retract some that a later step brings back. Others also do so with rules.
    """
    random = Random(f"{seed} versions")
    count, edits_rules = random.choice([2, 3, 3, 4, 7]), random.random() < 0.35
    away = random.choice([0, 0.03, 0.15, 0.5])
    types, typed = case.relations(), typed_rows(case, seed)
    taken = set(typed.values())
    whole = replace(case, statements=case.statements + list(typed),
                    inputs={name: [line for line in lines if (name, line) not in taken]
                            for name, lines in case.inputs.items()})
    # A retraction takes a row away however it was given, so one that is given in two ways stays.
    ways = Counter(map(same_row, {*whole.statements}))
    ways.update(same_row(fact(name, types[name], line)) for name, lines in whole.inputs.items() for line in lines)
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
        absence = 0.15 * edits_rules if ":-" in subject else away * (ways[same_row(statement)] == 1)
        if 0 < step < count - 1 and draw_for(seed + step, subject) < absence:
            return False
        if ":-" in subject:
            late = 0.2 * edits_rules
        else:
            late = late_share(seed, subject.partition("(")[0]) if statement in written else 0.5
        return arrival(seed, subject, late, count) <= step

    return [replace(whole, statements=fixed + [each for each in movable if is_present(each, step)])
            for step in range(count)]
