"""What instances and sessions share: a handle of gyre.h, which takes rows and tables."""
import ctypes
import numbers
import os
import re
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from gyre import _abi, _arrow, _columns, _frames
from gyre._columns import Attribute
from gyre._errors import Cancelled, CompilerWarning, Error, Note, VersionMismatch
from gyre._table import Table

FilePath = str | os.PathLike[str]
Progress = Callable[[str], object]

_ERRORS = {_abi.CANCELLED: Cancelled, _abi.VERSION_MISMATCH: VersionMismatch}
_PROGRESS_SECONDS = 0.2


def c_string(text: FilePath) -> bytes:
    encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else os.fsencode(text)
    if b"\0" in encoded:
        raise Error(f"error: {text!r} has a zero byte")
    return encoded


def c_strings(texts: Iterable[FilePath]) -> ctypes.Array[ctypes.c_char_p]:
    """With NULL at the end."""
    encoded = list(map(c_string, texts))
    return (ctypes.c_char_p * (len(encoded) + 1))(*encoded)


def attribute(given: _abi.Attribute) -> Attribute:
    return Attribute(given.name.decode(), given.type.decode(), _abi.Kind(given.kind), bool(given.optional))


def split_messages(text: str) -> list[str]:
    """Indented lines quote the program."""
    return list(filter(None, re.split(r"\n(?=\S)", text.rstrip("\n"))))


def _caller_level() -> int:
    """For `warnings.warn`, from where this is called: the first frame outside the package."""
    level, frame = 0, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level


@dataclass(frozen=True)
class Opener:
    library: ctypes.CDLL
    api: _abi.Api
    open: Callable[[Any], Any]  # Takes where to put the handle, and gives a status.
    warns: bool = False  # Remarks are also issued through `warnings`.
    progress: Progress | None = None


class Handle:
    """Calls from several threads take turns, but for `cancel`."""

    def __init__(self, opener: Opener, threads: int, memory_limit: int) -> None:
        if not all(isinstance(each, numbers.Integral) and each >= 0 for each in (threads, memory_limit)):
            raise Error("error: threads and memory_limit, in bytes, are integers and cannot be negative")
        self._api, self._warns, self._progress = opener.api, opener.warns, opener.progress
        # A field of a structure is a new object each time that it is read.
        self._notes_of, self._changers = self._api.notes, (self._api.insert, self._api.remove)
        self._handle = ctypes.c_void_p()
        self._turn = threading.RLock()
        self._lifetime = threading.RLock()
        self._is_open = True
        self.notes: list[str] = []
        status = opener.open(ctypes.byref(self._handle))
        self._destroy = weakref.finalize(self, self._api.destroy, self._handle)
        self._destroy.atexit = False  # A daemon thread may still be running it.
        self._finish(status)
        self._support = _abi.Support.in_dll(opener.library, "gyre_python_api")
        self._support.heed_interrupts(self._handle)
        self._call(self._api.set_threads, threads)
        if memory_limit:
            self._call(self._api.set_memory_limit, memory_limit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn, self._lifetime:
            self._is_open = False
            self._destroy()

    def cancel(self) -> None:
        with self._lifetime:
            if self._is_open:
                self._api.cancel(self._handle)

    def set_parameter(self, name: str, value: int | float | str) -> None:
        self._call(self._api.set_parameter, c_string(name), c_string(str(value)))

    def insert(self, relation: str, rows: Any) -> None:
        """Takes rows, a `Path`, or a table: a pandas frame, a mapping of columns, or anything that Arrow can read."""
        if isinstance(rows, os.PathLike):
            self.insert_file(relation, rows)
        else:
            self._change(relation, _abi.ADDED, rows)

    def remove(self, relation: str, rows: Any) -> None:
        """Takes rows or a table. A row that is not there is passed over."""
        self._change(relation, _abi.REMOVED, rows)

    def insert_columns(self, relation: str, columns: Any) -> None:
        """Takes an array or list for each column, in order or by name; or a table, as `insert` does."""
        if _frames.is_frame(columns) or hasattr(columns, "__arrow_c_stream__"):
            return self.insert(relation, columns)
        declared = self._columns_of(relation)
        names = [column.name for column in declared]
        if len(columns) != len(names) or isinstance(columns, Mapping) and set(columns) != set(names):
            raise Error(f"error: the columns of {relation} are {', '.join(names)}")
        ordered = [columns[name] for name in names] if isinstance(columns, Mapping) else columns
        self._change_columns(relation, _abi.ADDED, declared, ordered, len(ordered[0]) if names else 0)

    def insert_file(self, relation: str, path: FilePath, header: bool | None = None,
                    columns: Sequence[str | int] = (), encoding: str = "",
                    spaces: Literal["keep", "trim"] | None = None,
                    repeated_header: Literal["keep", "skip"] | None = None,
                    comments: Literal["keep", "skip"] | None = None, format: str = "") -> None:
        """As `-i`, with the options of the same names."""
        if spaces not in _abi.SPACES or not {repeated_header, comments} <= _abi.KEEP_OR_SKIP.keys():
            raise Error("error: spaces is 'keep' or 'trim', and repeated_header and comments are 'keep' or 'skip'")
        options = _abi.FileOptions(_abi.HEADER[header], c_strings(map(str, columns)), len(columns), c_string(encoding),
                                   _abi.SPACES[spaces], _abi.KEEP_OR_SKIP[repeated_header],
                                   _abi.KEEP_OR_SKIP[comments], c_string(format))
        self._call(self._api.insert_file, c_string(relation), c_string(path), ctypes.byref(options))

    def _columns_of(self, relation: str) -> tuple[Attribute, ...]:
        raise NotImplementedError

    def _change(self, relation: str, side: int, rows: Any) -> None:
        if type(rows) is not list:
            if isinstance(rows, Mapping) or _frames.is_frame(rows):
                return self._change_by_frame(relation, side, rows)
            if hasattr(rows, "__arrow_c_stream__"):
                stream = rows.__arrow_c_stream__()
                return self._call(self._api.change_by_stream, c_string(relation), side, _arrow.address_in(stream))
            if isinstance(rows, (str, bytes)) or not isinstance(rows, Iterable):
                advice = "call its collect()" if hasattr(rows, "collect") else \
                    "only insert takes a file" if side == _abi.REMOVED else "a file can be inserted as a pathlib.Path"
                raise Error(f"error: {relation} takes rows or a table, and no {type(rows).__name__}; {advice}")
        declared = self._columns_of(relation)
        arity = len(declared)
        if isinstance(rows, np.ndarray) and rows.shape[1:] == (arity,):
            return self._change_columns(relation, side, declared, rows.T, len(rows))
        listed = list(rows)
        for row in listed:
            is_row = type(row) is tuple or hasattr(row, "__len__") and not isinstance(row, (str, bytes, Mapping, set))
            if not is_row or len(row) != arity:
                raise Error(f"error: a row of {relation} has {arity} values, unlike {row!r}")
        self._change_columns(relation, side, declared, zip(*listed) if listed else [()] * arity, len(listed))

    def _change_columns(self, relation: str, side: int, declared: Sequence[Attribute], columns: Iterable[Any],
                        rows: int) -> None:
        addresses, owners = (ctypes.c_void_p * len(declared))(), []
        for position, values in enumerate(columns):
            try:
                addresses[position], length, owner = _columns.encode(declared[position], values)
            except (TypeError, ValueError, OverflowError) as cause:
                raise Error(f"error: column {declared[position].name} of {relation}: {cause}") from None
            if length != rows:
                raise Error(f"error: the columns of {relation} differ in length")
            owners.append(owner)
        self._call(self._changers[side], relation.encode(), addresses, len(declared), rows)

    def _change_by_frame(self, relation: str, side: int, table: Any) -> None:
        arity = len(self._columns_of(relation))
        given = _frames.named_columns(table, arity)
        names, picks = c_strings(name for name, _ in given), (ctypes.c_size_t * arity)()
        self._call(self._support.pick, c_string(relation), names, len(given), picks)
        picked = {}
        for position in picks:
            try:
                picked[position] = _frames.converted(given[position][1])
            except (TypeError, ValueError) as cause:
                raise Error(f"error: in the table for `{relation}`: column {given[position][0]!r}: {cause}") from None
        lengths = {column.array.length for column in picked.values()} or {len(given[0][1]) if given else 0}
        if len(lengths) > 1:
            raise Error(f"error: the columns of {relation} differ in length")
        rows = lengths.pop()
        batch = _frames.batch(names[:-1],
                              [picked.get(position) or _frames.unused(rows) for position in range(len(given))],
                              rows)
        self._call(self._api.change_by_batch, c_string(relation), side, ctypes.byref(batch.schema),
                   ctypes.byref(batch.array))

    def _table(self, fill: Any, argument: str) -> Table:
        stream = _arrow.new_stream(self._support)
        self._call_reporting(fill, c_string(argument), _arrow.address_in(stream))
        return Table(self._support, stream)

    def _finish(self, status: int) -> None:
        error = self._api.error(self._handle) if status else b""
        if remarks := self._notes_of(self._handle):
            messages = split_messages(remarks.decode(errors="replace"))
            self.notes += messages
            for message in messages if self._warns else ():
                is_warning = re.match(r"(.*: )?warning: ", message) and not re.match(r"(.*: )?note: ", message)
                warnings.warn(message, CompilerWarning if is_warning else Note, _caller_level())
        if status:
            raise _ERRORS.get(status, Error)(error.decode(errors="replace"))

    def _call(self, function: Any, *arguments: object) -> None:
        with self._turn:
            if not self._is_open:
                raise Error(f"error: the {type(self).__name__.lower()} is closed")
            self._finish(function(self._handle, *arguments))

    def _call_reporting(self, function: Any, *arguments: object) -> None:
        if self._progress is None:
            return self._call(function, *arguments)
        has_ended = threading.Event()
        threading.Thread(target=self._report, args=(self._progress, has_ended), daemon=True).start()
        try:
            self._call(function, *arguments)
        finally:
            has_ended.set()

    def _report(self, progress: Progress, has_ended: threading.Event) -> None:
        text = ctypes.create_string_buffer(1024)
        while not has_ended.wait(_PROGRESS_SECONDS):
            with self._lifetime:
                if not self._is_open:
                    return
                self._support.progress(self._handle, text, len(text))
            if text.value:
                progress(text.value.decode(errors="replace"))
