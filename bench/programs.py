"""The benchmark's programs as text, and variants of them."""
import re
from pathlib import Path
from random import Random

ROOT = Path(__file__).resolve().parent.parent
ATOM = r"\w+\([^()]*\)"

THREE_RULES = """
.decl edge(from: number, to: number)
.input edge
.decl path(from: number, to: number)
.decl cyclic(vertex: number)
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z).
cyclic(x) :- path(x, x).
.printsize cyclic
"""


def read(name: str) -> str:
    folders = ("bench/datalog", "queries/workloads", "queries")
    return next(path for folder in folders if (path := ROOT / folder / f"{name}.dl").exists()).read_text()


def with_symbols(text: str) -> str:
    """For programs whose only numbers are vertices, apart from a count `n`."""
    text = text.replace(".type Vertex = number", ".type Vertex = symbol")
    return re.sub(r"^\.decl .*", lambda line: re.sub(r"(?<!\bn): number", ": symbol", line[0]), text,
                  flags=re.MULTILINE)


def with_swapped_columns(text: str, *relations: str) -> str:
    return re.sub(rf"\b({'|'.join(relations)})\(([^(),]+), ([^(),]+)\)", r"\1(\3, \2)", text)


def with_shuffled_bodies(text: str, seed: int) -> str:
    random = Random(seed)

    def shuffle(run: re.Match[str]) -> str:
        atoms = re.findall(ATOM, run[0])
        turn = random.randrange(1, len(atoms))
        rest = atoms[:turn] + atoms[turn + 1:]
        return ", ".join([atoms[turn], *random.sample(rest, len(rest))])

    return re.sub(rf"(?<![\w(])(?:{ATOM}, )+{ATOM}", shuffle, text)


def many_rules(count: int) -> str:
    """Joins, filters, negation and recursion over `edge`. The output needs every rule."""
    random = Random(1)
    lines = [".decl edge(from: number, to: number)", ".input edge"]
    names = ["edge"]
    for number in range(count // 2):
        name, last, other = f"r{number}", names[-1], random.choice(names)
        second = random.choice([
            f"{last}(x, z), {other}(z, y), x != y", f"{name}(x, z), edge(z, y), z % 3 = {number % 3}",
            f"edge(x, y), !{other}(y, x)", f"{other}(y, x), edge(x, _)", f"edge(x, z), {other}(z, w), edge(w, y)"])
        lines += [f".decl {name}(from: number, to: number)",
                  f"{name}(x, y) :- {last}(x, y), (x + y) % {random.randint(2, 5)} != 0.",
                  f"{name}(x, y) :- {second}."]
        names.append(name)
    return "\n".join([*lines, f".printsize {names[-1]}", ""])
