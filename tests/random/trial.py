"""What a mode makes of a case: a command, and how to compare what it does with the reference evaluator."""
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.random.case import Case
from tests.random.judge import Outcome


@dataclass(frozen=True)
class Comparison:
    got: Outcome
    expected: Outcome
    place: str = ""  # Within a trial of several steps.


@dataclass(frozen=True)
class Trial:
    case: Case  # With the further files that the command needs.
    command: str  # For a shell in the case's folder. It starts one program.
    # Takes the command's outcome, and the reference evaluator's for the whole case.
    comparisons: Callable[[Outcome, Outcome], list[Comparison]] = lambda got, expected: [Comparison(got, expected)]
    steps: dict[str, Case] = field(default_factory=dict)  # What else the reference evaluator runs, by folder.
