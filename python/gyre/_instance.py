import ctypes
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gyre import _abi
from gyre._columns import Array, Attribute, Buffers
from gyre._errors import Error
from gyre._handle import FilePath, Handle, Opener, attribute, c_string
from gyre._table import Table

_SMALL_CHANGE = 64  # Fewer rows than this are read in one call, into buffers that are kept.


@dataclass(frozen=True)
class Relation:
    name: str
    columns: tuple[Attribute, ...]
    is_input: bool
    is_output: bool
    is_counted: bool


def _relation(given: _abi.Relation) -> Relation:
    return Relation(given.name.decode(), tuple(map(attribute, given.columns[:given.arity])),
                    *(bool(given.roles & role) for role in (_abi.INPUT, _abi.OUTPUT, _abi.PRINTSIZE)))


class Instance(Handle):
    """A program with its rows and results."""

    def __init__(self, opener: Opener, threads: int, memory_limit: int) -> None:
        super().__init__(opener, threads, memory_limit)
        self.relations = {relation.name: relation for relation in map(_relation, self._list(self._api.relation))}
        self.parameters = {own.name: own for own in map(attribute, self._list(self._api.parameter))}
        self._run, self._read_change = self._api.run, self._api.read_change
        self._small_buffers: dict[str, Buffers] = {}
        self._count = ctypes.c_size_t()

    def insert_folder(self, folder: FilePath) -> None:
        """As `-F`."""
        self._call(self._api.insert_folder, c_string(folder))

    def run(self) -> None:
        self._call_reporting(self._run)

    def size(self, relation: str) -> int:
        rows = ctypes.c_uint64()
        self._call(self._api.size, c_string(relation), ctypes.byref(rows))
        return rows.value

    def columns(self, relation: str) -> dict[str, Array]:
        """Symbols, records and optional columns come as arrays of objects."""
        with self._turn:
            buffers = self._read(relation)
            return buffers.arrays(buffers.capacity)

    def rows(self, relation: str) -> list[tuple[Any, ...]]:
        with self._turn:
            buffers = self._read(relation)
            return buffers.rows(buffers.capacity)

    def table(self, relation: str) -> Table:
        return self._table(self._api.read_stream, relation)

    def added(self, relation: str) -> list[tuple[Any, ...]]:
        """The rows that an output has gained from the run before last to the last. The first run adds all."""
        return self._changed(relation, _abi.ADDED)

    def removed(self, relation: str) -> list[tuple[Any, ...]]:
        return self._changed(relation, _abi.REMOVED)

    def write_file(self, relation: str, path: FilePath) -> None:
        """As `--output`."""
        self._call(self._api.write_file, c_string(relation), c_string(path))

    def write_folder(self, folder: FilePath) -> None:
        """As `-D`."""
        self._call(self._api.write_folder, c_string(folder))

    def _list(self, item_at: Any) -> Iterator[Any]:
        pointers = (item_at(self._handle, position) for position in itertools.count())
        return (pointer.contents for pointer in itertools.takewhile(bool, pointers))

    def _columns_of(self, relation: str) -> tuple[Attribute, ...]:
        if relation not in self.relations:
            raise Error(f"error: the program shows no relation {relation!r}; it shows {', '.join(self.relations)}, "
                        "and would show any other that had an `.input` or `.output`")
        return self.relations[relation].columns

    def _read(self, relation: str) -> Buffers:
        rows = self.size(relation)
        buffers = Buffers(self._columns_of(relation), rows)
        self._call(self._api.read, c_string(relation), 0, buffers.addresses, len(buffers.columns), rows, self._count)
        return buffers

    def _changed(self, relation: str, side: int) -> list[tuple[Any, ...]]:
        with self._turn:
            buffers = self._small_buffers.get(relation)
            if buffers is None:
                buffers = self._small_buffers[relation] = Buffers(self._columns_of(relation), _SMALL_CHANGE)
            name, arity, count = relation.encode(), len(buffers.columns), self._count
            self._call(self._read_change, name, side, 0, buffers.addresses, arity, _SMALL_CHANGE, count)
            if count.value == _SMALL_CHANGE:
                self._call(self._api.change_size, name, side, count)
                buffers = Buffers(buffers.columns, count.value)
                self._call(self._read_change, name, side, 0, buffers.addresses, arity, buffers.capacity, count)
            return buffers.rows(count.value) if count.value else []
