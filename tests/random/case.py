"""A program with its data, in parts that the shrinker can drop."""
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

# Relations with this prefix hold inexact float sums, which may differ in their last digits.
ROUNDED = "rounded"
# Those with this one hold values of `autoinc()`, so only counts of their rows can be compared.
NUMBERED = "numbered"


def text_of(lines: Iterable[str]) -> str:
    return "".join(line + "\n" for line in lines)


@dataclass(frozen=True)
class Statement:
    """One line of a program: a rule or `.until` if it has a body."""
    start: str
    body: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.start} {', '.join(self.body)}." if self.body else self.start


@dataclass
class Case:
    statements: list[Statement] = field(default_factory=list)
    inputs: dict[str, list[str]] = field(default_factory=dict)  # The lines of each relation's file.
    options: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # Further texts by path. A script is made executable.

    def with_places(self) -> Iterator[tuple[Statement, bool]]:
        """Each statement, and whether it is part of an `.iterate` block."""
        in_block = False
        for statement in self.statements:
            in_block = in_block or statement.start.startswith(".iterate")
            yield statement, in_block
            in_block = in_block and statement.start != "}"

    def relations(self) -> dict[str, list[str]]:
        """The types of the columns of each that is declared outside blocks. That of an optional one ends in `?`."""
        declarations = (re.match(r"\.decl (\w+)\((.*?)\)(?: optional\((.*?)\))?", each.start)
                        for each, in_block in self.with_places() if not in_block)
        return {each[1]: [type_name + "?" * (column in (each[3] or "").split(", "))
                          for column, type_name in re.findall(r"(\w+): (\w+)", each[2])]
                for each in declarations if each}

    def write(self, folder: Path) -> None:
        (folder / "facts").mkdir(parents=True)
        files = {f"facts/{name}.facts": text_of(lines) for name, lines in self.inputs.items()}
        files["p.dl"] = text_of(map(str, self.statements))
        for name, text in (files | self.files).items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o777 if text.startswith("#!") else 0o666)
            path.write_text(text, encoding="utf-8")
