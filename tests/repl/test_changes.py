"""After seeded random changes, a session's answers equal those of a fresh run. GYRE_SESSIONS=FIRST-LAST picks seeds."""
import os
import re
from pathlib import Path
from random import Random

from tests.repl.harness import FolderTest, gyre

STEPS = 10
GRAPH = """.param source: V
.decl edge(from: V, to: V)
.decl link(from: V, to: V)
.decl label(vertex: V, least: V) keep min(least)
.decl hops(vertex: V, count: number) keep min(count)
.decl reached(vertex: V)
.decl apart(vertex: V)
.decl size(label: V, count: number)
.decl greatest(vertex: V) keep max(vertex)
.decl ordered(from: V, to: V)
.decl same(left: V, right: V) eqrel
.decl spread(vertex: V)
.iterate 2 { next spread(y) :- spread(x), link(x, y). }
"""
GRAPH_RULES = """link(x, y) :- edge(x, y).
link(x, y) :- edge(y, x).
label(v, v) :- link(v, _).
label(y, l) :- label(x, l), link(x, y).
hops($source, 0).
hops(y, n + 1) :- hops(x, n), link(x, y).
reached($source).
reached(y) :- reached(x), edge(x, y).
apart(v) :- link(v, _), !reached(v).
size(l, n) :- label(_, l), n = count : label(_, l).
greatest(v) :- reached(v).
ordered(x, z) :- edge(x, y), edge(y, z), x < z.
same(x, y) :- edge(x, y), reached(x).
spread($source).
""".splitlines()


class History:
    """A session's script, and at each of its questions the program and the options for a fresh run."""

    def __init__(self, random: Random, fixed: list[str], movable: list[str], options: list[str]) -> None:
        self.random = random
        self.fixed = fixed
        self.absent = [line for line in dict.fromkeys(movable) if random.random() < (0.1 if ":-" in line else 0.3)]
        self.present = [line for line in dict.fromkeys(movable) if line not in self.absent]
        self.options = options
        self.first_options = [*options, *random.choice(["", "", "--iteration bulk", "--partitions 3"]).split()]
        self.first_program = self.program()
        self.script: list[str] = []
        self.questions: list[tuple[str, list[str], list[str]]] = []

    def program(self) -> str:
        return "\n".join([*self.fixed, *self.present, ""])

    def add(self, lines: list[str]) -> None:
        self.script += lines
        self.present += lines

    def change(self) -> None:
        if self.present and self.random.random() < 0.25:
            line = self.random.choice(self.random.choice([self.present, self.present[-3:], self.present[:14]]))
            self.present = [other for other in self.present if other != line]
            self.absent.append(line)
            self.script.append(f":retract {line}")
            return
        self.random.shuffle(self.absent)
        count = self.random.choice([1, 1, 3, 10])
        self.add(self.absent[:count])
        del self.absent[:count]

    def set(self, name: str, value: str) -> None:
        self.options = [*self.options, "-p", f"{name}={value}"]
        self.script.append(f':set {name} "{value}"')

    def ask(self, relations: list[str]) -> None:
        self.script.append(f":set threads {self.random.choice([1, 2, 4])}")
        chosen = self.random.sample(relations, min(len(relations), self.random.choice([1, 2, 99])))
        self.script += [f":output {name} got-{len(self.questions)}-{name}.tsv" for name in chosen]
        self.questions.append((self.program(), self.options, chosen))


def graph_history(seed: int) -> History:
    """New vertices come in any order, and now and then outgrow the spare room of their dictionary."""
    random = Random(seed)
    kind, form = random.choice([("number", "{}"), ("symbol", '"v{}"')])
    vertices = [form.format(random.randint(-50, 50)) for _ in range(12)]

    def edges(count: int, old: float) -> list[str]:
        def vertex() -> str:
            if random.random() > old:
                vertices.append(form.format(random.randint(-10**5, 10**5)))
                return vertices[-1]
            return random.choice(vertices[:random.choice([12, len(vertices)])])
        return [f"edge({vertex()}, {vertex()})." for _ in range(count)]

    history = History(random, [f".type V = {kind}", GRAPH], GRAPH_RULES + edges(15, 1),
                      ["-p", "source=" + vertices[0].strip('"')])
    for _ in range(STEPS):
        history.ask(re.findall(r"\.decl (\w+)", GRAPH))
        if random.random() < 0.15:
            history.set("source", random.choice([*vertices[:12], form.format(77)]).strip('"'))
        elif random.random() < 0.4:
            history.change()
        else:
            history.add(edges(*random.choice([(1, 0.5), (1, 1), (5, 0.7), (600, 0.05)])))
    return history


def seeds() -> range:
    first, _, last = os.environ.get("GYRE_SESSIONS", "0-9").partition("-")
    return range(int(first), int(last or first) + 1)


class ChangesTest(FolderTest):
    def compare(self, history: History, folder: Path) -> int:
        """The number of relations compared. A change may make a program fail; the session must get over that."""
        for step, (program, options, relations) in enumerate(history.questions):
            (folder / "fresh.dl").write_text(program, encoding="utf-8")
            outputs = [f"--output={name}=expected-{step}-{name}.tsv" for name in relations]
            if gyre(folder, "run", "fresh.dl", "--memory-limit", "1G", "--timeout", "20", *options, *outputs) \
                    .stderr.count("--timeout"):
                return 0
        (folder / "first.dl").write_text(history.first_program, encoding="utf-8")
        script = "\n".join([*history.script, ""])
        session = gyre(folder, "repl", "first.dl", "-w", *history.first_options, text=script)
        self.assertIn(session.returncode, (0, 1), session.stderr)
        expected_files = sorted(folder.glob("expected-*"))
        for expected in expected_files:
            _, question, name = expected.stem.split("-")
            got = folder / f"got-{question}-{name}.tsv"
            self.assertTrue(got.exists(), session.stderr)
            self.assertEqual(got.read_text(encoding="utf-8"), expected.read_text(encoding="utf-8"),
                             f"{name} at question {question}")
        return len(expected_files)

    def test_graphs(self) -> None:
        for seed in seeds():
            with self.subTest(seed=seed):
                (folder := self.folder / str(seed)).mkdir()
                self.assertGreater(self.compare(graph_history(seed), folder), 0)
