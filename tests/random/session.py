"""A case as a session of the REPL, with queries between the changes that complete it."""
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from tests.random.case import NUMBERED, Case, Statement, text_of
from tests.random.draws import draw_for
from tests.random.edits import versions, with_rows_in_files
from tests.random.judge import PRINTED, Outcome, Verdict, reference_command, run
from tests.random.queries import Query, random_query
from tests.random.transcript import MARK, answers_in, as_run
from tests.random.trial import Comparison, Trial

RELATIONS_ASKED = 3
QUERIES_OF_EACH = 3
OUTPUT = ":output"


@dataclass(frozen=True)
class Entry:
    """Lines to type, and what they must print."""
    lines: list[str]
    expected: Outcome
    place: str
    name: str = PRINTED  # Of the answer in `expected`. A query's starts with its relation, which the judge goes by.


def queryable(case: Case) -> list[str]:
    return [name for name in case.relations() if not name.startswith(NUMBERED)]


def showing_all(case: Case) -> Case:
    """Its outputs are whole relations, also those that the program hides, orders or limits."""
    statements = [each for each in case.statements if not each.start.startswith(".output")]
    return replace(case, statements=statements + [Statement(f".output {name}") for name in queryable(case)])


def rows_of(outcome: Outcome, relation: str) -> list[str]:
    return outcome.results[f"{relation}.csv"][:-1]


def queries_about(case: Case, whole: Outcome, seed: int) -> list[Query]:
    """Mostly about derived relations. All steps draw on these, so some are repeated and some find nothing yet."""
    types = case.relations()
    heads = " ".join(statement.start for statement in case.statements if statement.body)
    names = sorted(queryable(case), key=lambda name: draw_for(seed, name) / (5 if f"{name}(" in heads else 1))
    return [random_query(seed + number, name, types[name], rows_of(whole, name))
            for name in names[:RELATIONS_ASKED] for number in range(QUERIES_OF_EACH)]


def questions(queries: list[Query], reference: Outcome, folder: str, seed: int) -> Iterator[Entry]:
    random = Random(f"{seed} {folder}")
    order = random.getrandbits(32)
    # An answer need not meet the operation that some other relation fails in.
    status = Verdict.MAY_FAIL.value if reference.verdict == Verdict.MUST_FAIL else reference.status
    shuffled = sorted(queries, key=lambda query: draw_for(order + query.seed, query.relation))
    for query in shuffled[:random.randint(1, 4)]:
        answer = {query.atom: query.answer(rows_of(reference, query.relation))}
        yield Entry([f"?- {query.atom}."], Outcome(status, "", reference.results | answer), folder, query.atom)
    if random.random() < 0.25:
        # Only its sizes are compared, since the session's last command writes over the files.
        yield Entry([OUTPUT], replace(reference, status=status), folder)


def changes(before: Case, after: Case) -> list[str]:
    old, new = set(before.statements), set(after.statements)
    return ([f":retract {each}" for each in before.statements if each not in new]
            + [str(each) for each in after.statements if each not in old])


def compare(entry: Entry, answer: Outcome) -> Comparison:
    lines = answer.results.get(PRINTED, [])
    results = entry.expected.results | {entry.name: sorted(lines) if entry.name == PRINTED else lines}
    return Comparison(replace(answer, results=results), entry.expected, entry.place)


def comparisons(script: list[Entry], got: Outcome, expected: Outcome) -> list[Comparison]:
    answers = answers_in(got, len(script) + 1)
    if answers is None:
        return [Comparison(got, expected)]
    return [*map(compare, script, answers), Comparison(as_run(answers[-1], got.results), expected)]


def session(case: Case, options: list[str], seed: int) -> Trial:
    programs = versions(case, seed)
    steps = {f"step-{step}": showing_all(program) for step, program in enumerate(programs)}
    references = [run(step, reference_command(step)) for step in steps.values()]
    queries = queries_about(case, references[-1], seed) if references[-1].is_usable else []
    is_typed = Random(seed).random() < 0.5
    first = with_rows_in_files(programs[0], case, seed)
    script = []
    for step, (folder, reference) in enumerate(zip(steps, references)):
        lines = changes(programs[step - 1], programs[step]) if step else list(map(str, first.statements))
        if step or is_typed:
            script.append(Entry(lines, Outcome(0, "", {PRINTED: []}), folder))
        # A part of a program may lack the rule or the row that ends a loop.
        if reference.is_usable:
            script += questions(queries, reference, folder, seed)
    files = {f"first/{name}.facts": text_of(rows) for name, rows in first.inputs.items()}
    if not is_typed:
        files["first.dl"] = text_of(map(str, first.statements))
    files["session.txt"] = text_of(line for lines in [*(entry.lines for entry in script), [OUTPUT]]
                                   for line in [f'?- mark = "{MARK}".', *lines])
    words = [os.environ["GYRE"], "repl", *["first.dl"] * (not is_typed), "-w", "-F", "first", "-D", "out",
             *case.options, *options]
    return Trial(replace(case, files=files), f"{shlex.join(words)} <session.txt >&2", partial(comparisons, script),
                 steps)
