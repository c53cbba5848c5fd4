"""A case under `gyre live`. The rows that its printed changes add up to are compared after each batch."""
import os
import re
import shlex
from dataclasses import replace
from functools import partial

from tests.random.case import Case, text_of
from tests.random.churn import Step, change_lines, history, values_in
from tests.random.judge import PRINTED, Outcome, errors_in
from tests.random.transcript import printed_lines
from tests.random.trial import Comparison, Trial


def applied(lines: list[str], files: dict[str, set[str]]) -> str | None:
    """Returns a line that is no change, if there is one."""
    seen = set()
    for line in lines:
        sign, relation, *values = values_in(line)
        rows, row = files.setdefault(f"{relation}.csv", set()), "\t".join(value or ""
                                                                          for value in values) if values else "()"
        if sign != "+-"[row in rows] or (relation, row) in seen:
            return line
        seen.add((relation, row))
        rows ^= {row}
    return None


def unordered(outcome: Outcome) -> Outcome:
    return replace(outcome,
                   results={name: sorted(lines[:-1]) for name, lines in outcome.results.items() if name != PRINTED})


def comparisons(steps: list[Step], got: Outcome, _expected: Outcome) -> list[Comparison]:
    *parts, rest = re.split(r"(?m)^(commit|rejected)\n", got.messages)
    if len(parts) != 2 * len(steps) or rest or got.status != int("rejected" in parts):
        # Only the first run may fail as a whole.
        return [Comparison(replace(got, status=got.status if got.status != 0 and not parts else 99), steps[0].expected)]
    files: dict[str, set[str]] = {}
    compared = []
    for number, (step, text, ending) in enumerate(zip(steps, parts[::2], parts[1::2])):
        if ending == "rejected" or errors_in(text):
            answer = Outcome(1 if ending == "rejected" else 99, text, {})
        elif wrong := applied(printed_lines(text), files):
            answer = Outcome(1, f"error: this line changes nothing: {wrong!r}", {})
        else:
            answer = Outcome(0, "", {name: sorted(rows) for name, rows in files.items()})
        compared.append(Comparison(answer, unordered(step.expected), f"step-{number}"))
    return compared


def live(case: Case, options: list[str], seed: int) -> Trial:
    steps = history(case, seed)
    files = {f"first/{name}.facts": text_of(rows) for name, rows in steps[0].case.inputs.items()}
    files["changes.txt"] = text_of(line for step in steps[1:] for line in [*change_lines(step), "commit"])
    words = [os.environ["GYRE"], "live", "p.dl", "-w", "-F", "first", *case.options, *options]
    return Trial(replace(case, files=files), f"{shlex.join(words)} <changes.txt >&2", partial(comparisons, steps),
                 {f"step-{number}": step.case for number, step in enumerate(steps)})
