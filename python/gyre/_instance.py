import ctypes
import itertools
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, Literal, Self

from gyre import _abi, _columns
from gyre._columns import Array
from gyre._errors import Cancelled, Error, VersionMismatch

FilePath = str | os.PathLike[str]

_ERRORS = {_abi.CANCELLED: Cancelled, _abi.VERSION_MISMATCH: VersionMismatch}


@dataclass(frozen=True)
class Attribute:
    name: str
    type: str
    kind: _abi.Kind


@dataclass(frozen=True)
class Relation:
    name: str
    columns: tuple[Attribute, ...]
    is_input: bool
    is_output: bool
    is_counted: bool


def _attribute(given: _abi.Attribute) -> Attribute:
    return Attribute(given.name.decode(), given.type.decode(), _abi.Kind(given.kind))


def _relation(given: _abi.Relation) -> Relation:
    return Relation(given.name.decode(), tuple(map(_attribute, given.columns[:given.arity])),
                    *(bool(given.roles & role) for role in (_abi.INPUT, _abi.OUTPUT, _abi.PRINTSIZE)))


def _c_string(text: FilePath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Error(f"error: {text!r} has a zero byte")
    return encoded


def _addresses(arrays: Sequence[Array]) -> ctypes.Array[ctypes.c_void_p]:
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


class Instance:
    """A program with its rows and results. Calls from several threads take turns, but for `cancel`."""

    def __init__(self, program: _abi.Program, threads: int, memory_limit: int) -> None:
        if threads < 0 or memory_limit < 0:
            raise Error("error: threads and memory_limit cannot be negative")
        self._api = program.api.contents
        self._handle = ctypes.c_void_p()
        self._turn = threading.RLock()
        self._lifetime = threading.RLock()
        status = self._api.create(ctypes.addressof(program), _abi.VERSION, ctypes.byref(self._handle))
        self._destroy = weakref.finalize(self, self._api.destroy, self._handle)
        self._destroy.atexit = False  # A daemon thread may still be running it.
        self._check(status)
        self.notes: list[str] = []
        self.relations = {relation.name: relation for relation in map(_relation, self._list(self._api.relation))}
        self.parameters = {own.name: own for own in map(_attribute, self._list(self._api.parameter))}
        self._call(self._api.set_threads, threads)
        self._call(self._api.set_memory_limit, memory_limit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn, self._lifetime:
            self._destroy()

    def set_parameter(self, name: str, value: int | float | str) -> None:
        self._call(self._api.set_parameter, _c_string(name), _c_string(str(value)))

    def insert(self, relation: str, rows: Iterable[Sequence[Any]]) -> None:
        arity, listed = len(self._columns_of(relation)), list(rows)
        for row in listed:
            if isinstance(row, (str, bytes)) or not hasattr(row, "__len__") or len(row) != arity:
                raise Error(f"error: a row of {relation} has {arity} values, unlike {row!r}")
        self._insert(relation, [[row[column] for row in listed] for column in range(arity)], len(listed))

    def insert_columns(self, relation: str, columns: Sequence[Any] | Mapping[str, Any]) -> None:
        """Takes an array or list for each column, in order or by name."""
        names = [column.name for column in self._columns_of(relation)]
        if len(columns) != len(names) or isinstance(columns, Mapping) and set(columns) != set(names):
            raise Error(f"error: the columns of {relation} are {', '.join(names)}")
        ordered = [columns[name] for name in names] if isinstance(columns, Mapping) else columns
        self._insert(relation, ordered, len(ordered[0]) if names else 0)

    def insert_file(self, relation: str, path: FilePath, header: bool | None = None,
                    columns: Sequence[str | int] = (), encoding: str = "",
                    spaces: Literal["keep", "trim"] | None = None,
                    repeated_header: Literal["keep", "skip"] | None = None,
                    comments: Literal["keep", "skip"] | None = None, format: str = "") -> None:
        """As `-i`, with the options of the same names."""
        if spaces not in _abi.SPACES or not {repeated_header, comments} <= _abi.KEEP_OR_SKIP.keys():
            raise Error("error: spaces is 'keep' or 'trim', and repeated_header and comments are 'keep' or 'skip'")
        chosen = (ctypes.c_char_p * len(columns))(*(_c_string(str(column)) for column in columns))
        options = _abi.FileOptions(_abi.HEADER[header], chosen, len(columns), _c_string(encoding),
                                   _abi.SPACES[spaces], _abi.KEEP_OR_SKIP[repeated_header],
                                   _abi.KEEP_OR_SKIP[comments], _c_string(format))
        self._call_long(self._api.insert_file, _c_string(relation), _c_string(path), ctypes.byref(options))

    def insert_folder(self, folder: FilePath) -> None:
        """As `-F`."""
        self._call_long(self._api.insert_folder, _c_string(folder))

    def run(self) -> None:
        self._call_long(self._api.run)

    def cancel(self) -> None:
        with self._lifetime:
            if self._destroy.alive:
                self._api.cancel(self._handle)

    def size(self, relation: str) -> int:
        rows = ctypes.c_uint64()
        self._call(self._api.size, _c_string(relation), ctypes.byref(rows))
        return rows.value

    def columns(self, relation: str) -> dict[str, Array]:
        """Symbols and records come as arrays of `str` objects."""
        with self._turn:
            rows, columns = self.size(relation), self._columns_of(relation)
            arrays = [_columns.empty(column.kind, rows) for column in columns]
            self._call(self._api.read, _c_string(relation), 0, _addresses(arrays), len(arrays), rows,
                       ctypes.byref(ctypes.c_size_t()))
            return {column.name: _columns.decode(column.kind, array) for column, array in zip(columns, arrays)}

    def rows(self, relation: str) -> list[tuple[Any, ...]]:
        columns = [array.tolist() for array in self.columns(relation).values()]
        return list(zip(*columns)) if columns else [()] * self.size(relation)

    def write_file(self, relation: str, path: FilePath) -> None:
        """As `--output`."""
        self._call_long(self._api.write_file, _c_string(relation), _c_string(path))

    def write_folder(self, folder: FilePath) -> None:
        """As `-D`."""
        self._call_long(self._api.write_folder, _c_string(folder))

    def _list(self, item_at: Any) -> Iterator[Any]:
        pointers = (item_at(self._handle, position) for position in itertools.count())
        return (pointer.contents for pointer in itertools.takewhile(bool, pointers))

    def _columns_of(self, relation: str) -> tuple[Attribute, ...]:
        if relation not in self.relations:
            raise Error(f"error: the program shows no relation {relation!r}; it shows {', '.join(self.relations)}")
        return self.relations[relation].columns

    def _insert(self, relation: str, columns: Sequence[Any], rows: int) -> None:
        encoded = []
        for column, values in zip(self._columns_of(relation), columns):
            try:
                encoded.append(_columns.encode(column.kind, values))
            except (TypeError, ValueError, OverflowError) as cause:
                raise Error(f"error: column {column.name} of {relation}: {cause}") from None
        arrays = [array for array, _ in encoded]
        if any(len(array) != rows for array in arrays):
            raise Error(f"error: the columns of {relation} differ in length")
        self._call(self._api.insert, _c_string(relation), _addresses(arrays), len(arrays), rows)

    def _check(self, status: int) -> None:
        if status != _abi.OK:
            raise _ERRORS.get(status, Error)(self._api.error(self._handle).decode(errors="replace"))

    def _call(self, function: Any, *arguments: object) -> None:
        with self._turn:
            if not self._destroy.alive:
                raise Error("error: the instance is closed")
            status = function(self._handle, *arguments)
            self.notes += self._api.notes(self._handle).decode(errors="replace").splitlines()
            self._check(status)

    def _call_long(self, function: Any, *arguments: object) -> None:
        """Python handles Ctrl-C only between its own steps, so another thread makes the call."""
        if threading.current_thread() is not threading.main_thread():
            return self._call(function, *arguments)
        with ThreadPoolExecutor(1) as executor:
            call = executor.submit(self._call, function, *arguments)
            try:
                call.result()
            finally:
                while not call.done():
                    self.cancel()
                    wait([call], timeout=0.01)
