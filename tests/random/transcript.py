"""One process that gives several answers prints them on standard error, among its errors, with a mark before each."""
import re

from tests.random.judge import PRINTED, Outcome, errors_in

MARK = "next answer"
REMARK = re.compile(r"(\S+: )?note: ")


def printed_lines(text: str) -> list[str]:
    return [line for line in text.split("\n")[:-1] if not REMARK.match(line)]


def answers_in(got: Outcome, count: int) -> list[Outcome] | None:
    """Each as if from a process of its own. None if the process crashed, failed at its start or ended early."""
    start, *texts = got.messages.split(MARK + "\n")
    if got.status not in (0, 1) or "Sanitizer" in got.messages or "runtime error:" in got.messages:
        return None
    if errors_in(start) or len(texts) != count:
        return None
    return [Outcome(1, text, {}) if errors_in(text) else Outcome(0, "", {PRINTED: printed_lines(text)})
            for text in texts]


def as_run(answer: Outcome, files: dict[str, list[str]]) -> Outcome:
    """The outcome of a run that printed the answer's sizes and wrote these files."""
    return Outcome(answer.status, answer.messages, files | {PRINTED: sorted(answer.results.get(PRINTED, []))})
