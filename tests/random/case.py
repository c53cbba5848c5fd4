"""A program with its data, in parts that the shrinker can drop."""
from dataclasses import dataclass, field
from pathlib import Path

# Relations with this prefix hold inexact float sums, which may differ in their last digits.
ROUNDED = "rounded"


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

    def write(self, folder: Path) -> None:
        (folder / "facts").mkdir(parents=True)
        files = {folder / "facts" / f"{name}.facts": lines for name, lines in self.inputs.items()}
        files[folder / "p.dl"] = [str(statement) for statement in self.statements]
        for path, lines in files.items():
            path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
