"""Programs on the JIT, in this process: one run, an instance that follows changes, or a session."""
import ctypes
import functools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from gyre import _abi, _display
from gyre._columns import Attribute
from gyre._display import Report
from gyre._errors import Error
from gyre._handle import FilePath, Handle, Opener, Progress, attribute, c_string, c_strings
from gyre._installation import jit_library
from gyre._instance import Instance
from gyre._table import Table
from gyre._why import Explanation

Value = int | float | str


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(jit_library()))
    except OSError as cause:
        raise Error(f"error: cannot load Gyre's compiler: {cause}") from None


@functools.cache
def _jit() -> _abi.Jit:
    return _abi.Jit.in_dll(_library(), "gyre_jit_api")


def _words(options: Sequence[FilePath]) -> ctypes.Array[ctypes.c_char_p]:
    if isinstance(options, str):
        raise Error(f"error: options are a list of words, such as {options.split()!r}")
    return c_strings(options)


def _text(handle: Handle, function: Any, *arguments: object) -> str:
    text = ctypes.c_char_p()
    handle._call(function, *arguments, ctypes.byref(text))
    return (text.value or b"").decode(errors="replace")


def _profile(handle: Handle) -> Report:
    return Report(_text(handle, _jit().profile, False), _display.framed_page(_text(handle, _jit().profile, True)))


def _start(source: FilePath, inputs: Mapping[str, Any] | None, parameters: Mapping[str, Value] | None,
           options: Sequence[FilePath], threads: int, memory_limit: int, progress: Progress | None,
           is_live: bool) -> Instance:
    given = inputs or {}
    name, text = (b"<text>", c_string(source)) if isinstance(source, str) else (c_string(source), None)
    if isinstance(source, str) and source.endswith(".dl") and os.path.isfile(source):
        raise Error(f"error: a str is a program's text; for the file, give pathlib.Path({source!r})")
    opener = Opener(_library(), _jit().api.contents,
                    lambda handle: _jit().open_program(handle, _words(options), name, text, c_strings(given), is_live),
                    True, progress)
    started = Instance(opener, threads, memory_limit)
    for parameter, value in (parameters or {}).items():
        started.set_parameter(parameter, value)
    for relation, rows in given.items():
        started.insert(relation, rows)
    started._call(_jit().read_inputs)
    return started


class Result(Mapping[str, Table]):
    """The outputs of a run, by name. `sizes` also has those of `.printsize`."""

    def __init__(self, finished: Instance) -> None:
        self._instance = finished
        self._names = [name for name, relation in finished.relations.items() if relation.is_output]
        self._tables: dict[str, Table] = {}
        self.notes = finished.notes

    def __getitem__(self, relation: str) -> Table:
        if relation not in self._names:
            raise KeyError(f"{relation!r} is no output; name it in `.output` or `outputs`, "
                           f"or take one of {self._names}")
        if relation not in self._tables:
            self._tables[relation] = self._instance.table(relation)
        return self._tables[relation]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @property
    def sizes(self) -> dict[str, int]:
        return {name: self._instance.size(name) for name, relation in self._instance.relations.items()
                if relation.is_output or relation.is_counted}

    def profile(self) -> Report:
        """The JSON of `--profile`, which a notebook draws as its page."""
        return _profile(self._instance)

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}\n{table!r}" for name, table in self.items()) or "no outputs"

    def _repr_html_(self) -> str:
        return "".join(_display.titled_html(name, table._repr_html_()) for name, table in self.items()) or "no outputs"


def run(source: FilePath, inputs: Mapping[str, Any] | None = None, parameters: Mapping[str, Value] | None = None, *,
        outputs: Iterable[str] = (), options: Sequence[FilePath] = (), threads: int = 0, memory_limit: int = 0,
        progress: Progress | None = None) -> Result:
    """Runs a program's text, or a `Path`. Each of `inputs` is what `Instance.insert` takes, in place of its file.

    `outputs` names further relations to return, and `options` are those of `gyre run`. `progress` is called from
    another thread, five times a second, with where the run is.
    """
    further = [f"--output={name}=-" for name in ([outputs] if isinstance(outputs, str) else outputs)]
    _words(options)
    finished = _start(source, inputs, parameters, [*options, *further], threads, memory_limit, progress, False)
    finished.run()
    return Result(finished)


def instance(source: FilePath, inputs: Mapping[str, Any] | None = None, parameters: Mapping[str, Value] | None = None,
             *, options: Sequence[FilePath] = (), threads: int = 0, memory_limit: int = 0,
             progress: Progress | None = None) -> Instance:
    """As `compile(source).instance()`, without the wait and the C compiler. It reads the files of `-i` and `-F`."""
    return _start(source, inputs, parameters, options, threads, memory_limit, progress, True)


class Session(Handle):
    """What the REPL does, in this process. A call that fails leaves it as it was."""

    def __init__(self, source: FilePath | None = None, *, options: Sequence[FilePath] = (), threads: int = 0,
                 memory_limit: int = 0, progress: Progress | None = None) -> None:
        super().__init__(Opener(_library(), _jit().api.contents,
                                lambda handle: _jit().open_session(handle, _words(options)),
                                True, progress), threads, memory_limit)
        if source is not None:
            self.add(source)

    def add(self, source: FilePath) -> None:
        """Takes any part of a program as text, or a `Path`."""
        self._call(_jit().add if isinstance(source, str) else _jit().load, c_string(source))

    def retract(self, statement: str) -> None:
        self._call(_jit().retract, c_string(statement))

    def replace(self, statements: str) -> None:
        """Puts rules in place of all that the relations in their heads have, and a `.decl` in place of the old one."""
        self._call(_jit().replace, c_string(statements))

    def undo(self) -> None:
        """Takes back the last `add`, `retract`, `replace` or `set_parameter`, unless rows were given since."""
        self._call(_jit().undo)

    def query(self, body: str) -> Table:
        """Such as `"rank(page, score), score > 0.1 order by score desc limit 10"`."""
        return self._table(_jit().query, body)

    def explain(self, query: str = "") -> Report:
        text = _text(self, _jit().explain, c_string(query))
        return Report(text, _display.outline_html(text))

    def why(self, row: str) -> Explanation:
        """Why a row such as `"path(1, 4)"` holds, or why it does not."""
        with self._turn:
            return Explanation(*(_text(self, _jit().why, c_string(row), form) for form in range(3)))

    def profile(self) -> Report:
        """Of the last query: the JSON of `--profile`, which a notebook draws as its page."""
        return _profile(self)

    def _columns_of(self, relation: str) -> tuple[Attribute, ...]:
        with self._turn:
            described = _abi.Relation()
            self._call(_jit().describe, c_string(relation), described)
            return tuple(map(attribute, described.columns[:described.arity]))
