"""Makes a failing case as small as it can while it still fails."""
import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from tests.random.case import Case, Statement

T = TypeVar("T")


def minimize(items: list[T], still_fails: Callable[[list[T]], bool]) -> list[T]:
    """Drops runs of items, from long runs down to single items. Later ones go first: they use the earlier."""
    size = len(items)
    while size:
        for end in range(len(items), 0, -size):
            fewer = items[:max(0, end - size)] + items[end:]
            if still_fails(fewer):
                items = fewer
        size //= 2
    return items


class Shrinker:
    def __init__(self, case: Case, still_fails: Callable[[Case], bool], attempts: int) -> None:
        self.case = case
        self._still_fails = still_fails
        self._attempts = attempts

    def shrink(self) -> Case:
        before = None
        while before != self.case:
            before = self.case
            self._drop_relations()
            minimize(self.case.statements, self._try_statements)
            for name in self.case.inputs:
                self._drop_rows(name)
            for position in range(len(self.case.statements)):
                self._drop_literals(position)
        return self.case

    def _try(self, case: Case) -> bool:
        self._attempts -= 1
        if self._attempts < 0 or not self._still_fails(case):
            return False
        self.case = case
        return True

    def _try_statements(self, statements: list[Statement]) -> bool:
        text = "\n".join(map(str, statements)) + "\n"
        inputs = {name: lines for name, lines in self.case.inputs.items() if f".input {name}\n" in text}
        options = [word for name, value in zip(self.case.options[::2], self.case.options[1::2])
                   if name != "-p" or f".param {value.partition('=')[0]}:" in text for word in (name, value)]
        text = re.sub(r"\.iterate.*\n}\n", "", text)
        return self._try(Case([each for each in statements if f"{each}\n" in text], inputs, options))

    def _drop_relations(self) -> None:
        for name in reversed(re.findall(r"\.decl (\w+)", "\n".join(map(str, self.case.statements)))):
            self._try_statements([each for each in self.case.statements if not re.search(rf"\b{name}\b", str(each))])

    def _drop_rows(self, name: str) -> None:
        minimize(self.case.inputs[name],
                 lambda lines: self._try(replace(self.case, inputs=self.case.inputs | {name: lines})))

    def _drop_literals(self, position: int) -> None:
        def try_body(body: list[str]) -> bool:
            statements = list(self.case.statements)
            statements[position] = replace(statements[position], body=tuple(body))
            return bool(body) and self._try(replace(self.case, statements=statements))

        minimize(list(self.case.statements[position].body), try_body)
