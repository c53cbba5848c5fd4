"""Columns as the arrays that gyre.h describes. No value is changed on the way without an error.

Only NumPy's own arrays go through NumPy, whose calls would take longer than a small change does.
"""
import ctypes
import itertools
import math
import numbers
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gyre._abi import Kind

Array = NDArray[Any]

_CODES = {Kind.NUMBER: "q", Kind.UNSIGNED: "Q", Kind.FLOAT: "d"}
_C_TYPES: dict[Kind, Any] = {Kind.NUMBER: ctypes.c_int64, Kind.UNSIGNED: ctypes.c_uint64, Kind.FLOAT: ctypes.c_double}
_LIMITS = {"q": (-2**63, 2**63 - 1), "Q": (0, 2**64 - 1)}
_WORD = 8
_EXACT = 2**53  # Up to here, a float holds every integer.


@dataclass(frozen=True)
class Attribute:
    name: str
    type: str
    kind: Kind
    optional: bool = False


class Buffers:
    """Room for `read` to fill. A text takes two words: its address and its size."""

    def __init__(self, columns: Sequence[Attribute], capacity: int) -> None:
        self.columns, self.capacity = columns, capacity
        self._cells = [array("Q" if column.optional else _CODES.get(column.kind, "Q"), bytes(_WORD))
                       * (capacity if column.kind in _CODES else 2 * capacity) for column in columns]
        self.addresses = (ctypes.c_void_p * len(columns))(*(cells.buffer_info()[0] for cells in self._cells))

    def rows(self, count: int) -> list[tuple[Any, ...]]:
        if not self.columns:
            return [()] * count
        return list(zip(*[_values(column, cells, count) for column, cells in zip(self.columns, self._cells)]))

    def arrays(self, count: int) -> dict[str, Array]:
        return {column.name: np.frombuffer(cells, _C_TYPES[column.kind], count)
                if column.kind in _CODES and not column.optional else np.array(_values(column, cells, count), object)
                for column, cells in zip(self.columns, self._cells)}


def _values(column: Attribute, cells: "array[Any]", count: int) -> Sequence[Any]:
    if column.kind not in _CODES:
        return [ctypes.string_at(data, size).decode(errors="surrogateescape") if data else None
                for data, size in zip(cells[0:2 * count:2], cells[1:2 * count:2])]
    if column.optional:
        return [_C_TYPES[column.kind].from_address(place).value if place else None for place in cells[:count]]
    return cells[:count]


def encode(column: Attribute, values: Iterable[Any]) -> tuple[int, int, object]:
    """The array's address, its rows, and what keeps it there. Raises TypeError, ValueError or OverflowError."""
    code = _CODES.get(column.kind)
    if type(values) is not tuple:
        if isinstance(values, (str, bytes)) or getattr(values, "ndim", 1) != 1:
            raise TypeError("expected one value for each row")
        if np.ma.is_masked(values):  # type: ignore[no-untyped-call]
            if not column.optional:
                raise ValueError("some values are masked")
            values = values.tolist()  # type: ignore[attr-defined]
        if code and not column.optional and isinstance(values, np.ndarray) and _casts_exactly(values, np.dtype(code)):
            cast = np.require(values, code, ["C", "A"])
            return cast.ctypes.data, len(cast), cast
        values = tuple(values)
    if column.optional:
        return _with_missing(code, values)
    if code is None:
        return _texts(values)
    cells = _numbers(code, values)
    return cells.buffer_info()[0], len(cells), cells


def _casts_exactly(values: Array, dtype: np.dtype[Any]) -> bool:
    """NumPy calls the cast of any integer to a float safe."""
    if dtype.kind == "f" and values.dtype.kind in "iu":
        return -_EXACT <= int(values.min(initial=0)) and int(values.max(initial=0)) <= _EXACT
    return bool(np.can_cast(values.dtype, dtype))


def _numbers(code: str, values: Sequence[Any]) -> "array[Any]":
    if code == "d":
        return array(code, [value if type(value) is float else _real(value) for value in values])
    try:
        return array(code, values)
    except OverflowError:
        raise OverflowError("a value is outside {} to {}".format(*_LIMITS[code])) from None
    except TypeError:
        _refuse_missing(values)
        raise


def _refuse_missing(values: Iterable[object]) -> None:
    if any(value is None for value in values):
        raise TypeError("a value is missing; to allow that, list the column in `optional(...)` after the declaration")


def _real(value: object) -> float:
    if not isinstance(value, numbers.Real):
        _refuse_missing([value])
        raise TypeError(f"{value!r} is not a number")
    rounded = float(value)
    if abs(rounded) >= _EXACT and (value != rounded if math.isinf(rounded) else int(value) != rounded):
        raise ValueError(f"no float is exactly {value}; use a number column, or round it with float()")
    return rounded


def _texts(values: Sequence[Any]) -> tuple[int, int, "tuple[array[int], object]"]:
    try:
        encoded = list(map(str.encode, values))
    except TypeError:
        _refuse_missing(values)
        raise TypeError(f"{next(value for value in values if not isinstance(value, str))!r} is not a str") from None
    storage = array("B", b"".join(encoded) + b"\0")
    sizes = array("Q", map(len, encoded))
    texts = sizes * 2
    texts[0::2] = array("Q", itertools.accumulate(sizes, initial=storage.buffer_info()[0]))[:-1]
    texts[1::2] = sizes
    return texts.buffer_info()[0], len(sizes), (texts, storage)


def _with_missing(code: str | None, values: Sequence[Any]) -> tuple[int, int, object]:
    if code is None:
        address, rows, (texts, storage) = _texts(["" if value is None else value for value in values])
        for row, value in enumerate(values):
            if value is None:
                texts[2 * row] = 0
        return address, rows, (texts, storage)
    cells = _numbers(code, [0 if value is None else value for value in values])
    first = cells.buffer_info()[0]
    pointers = array("Q", [0 if value is None else first + _WORD * row for row, value in enumerate(values)])
    return pointers.buffer_info()[0], len(pointers), (pointers, cells)
