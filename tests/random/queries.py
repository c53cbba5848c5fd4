"""Queries of one atom, and their answers from the rows of the whole relation."""
import re
from dataclasses import dataclass
from functools import partial
from random import Random

from tests.random.case import ROUNDED
from tests.random.draws import draw_for
from tests.random.sorts import TYPES, literal


@dataclass(frozen=True)
class Query:
    relation: str
    seed: int  # With the relation, it tells the query from others while a case shrinks.
    atom: str
    constants: dict[int, str]  # By column, as fields of a file.

    def answer(self, rows: list[str]) -> list[str]:
        """The lines that the REPL prints, given the relation's sorted rows."""
        if not self.constants:
            return rows
        matches = [[text for column, text in enumerate(fields) if column not in self.constants]
                   for fields in (row.split("\t") for row in rows)
                   if all(fields[column] == text for column, text in self.constants.items())]
        return ["\t".join(fields) if fields else "()" for fields in matches]


def has_literal(type_name: str, field: str) -> bool:
    """A backslash stands for a character that `substr` has cut. A record's text does not show where its symbols end."""
    if type_name in TYPES:
        return bool(re.fullmatch(r"nil|\[-?\d+, [a-z]\]", field))
    return "\\" not in field


def random_query(seed: int, relation: str, types: list[str], rows: list[str]) -> Query:
    """Has the values of one of the rows in up to two columns."""
    random = Random(f"{seed} {relation}")
    columns = random.sample(range(len(types)), min(len(types), random.choice([0, 1, 1, 1, 2])))
    constants = {}
    if rows and not relation.startswith(ROUNDED):
        fields = min(rows, key=partial(draw_for, seed)).split("\t")
        constants = {column: fields[column] for column in columns if has_literal(types[column], fields[column])}
    terms = (literal(name, constants[column]) if column in constants else f"x{column}"
             for column, name in enumerate(types))
    return Query(relation, seed, f"{relation}({', '.join(terms)})", constants)
