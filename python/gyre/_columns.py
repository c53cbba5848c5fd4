"""Columns as the arrays that gyre.h describes. No value is changed on the way without an error."""
import ctypes
import math
import numbers
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gyre._abi import Kind

Array = NDArray[Any]

_NUMERIC: dict[Kind, np.dtype[Any]] = {
    Kind.NUMBER: np.dtype(np.int64), Kind.UNSIGNED: np.dtype(np.uint64), Kind.FLOAT: np.dtype(np.float64)}
_TEXT = np.dtype([("data", np.uintp), ("size", np.uintp)])
_EXACT = 2**53  # Up to here, a float holds every integer.


def empty(kind: Kind, rows: int) -> Array:
    return np.empty(rows, _NUMERIC.get(kind, _TEXT))


def decode(kind: Kind, array: Array) -> Array:
    if kind in _NUMERIC:
        return array
    return np.array([ctypes.string_at(data, size).decode(errors="surrogateescape") for data, size in array.tolist()],
                    dtype=object)


def encode(kind: Kind, values: Iterable[Any]) -> tuple[Array, object]:
    """The array, and what it points into. Raises TypeError, ValueError or OverflowError."""
    if isinstance(values, (str, bytes)) or getattr(values, "ndim", 1) != 1:
        raise TypeError("expected one value for each row")
    if np.ma.is_masked(values):  # type: ignore[no-untyped-call]
        raise ValueError("some values are masked")
    return (_numbers(_NUMERIC[kind], values), None) if kind in _NUMERIC else _texts(values)


def _casts_exactly(values: Array, dtype: np.dtype[Any]) -> bool:
    """NumPy calls the cast of any integer to a float safe."""
    if dtype.kind == "f" and values.dtype.kind in "iu":
        return -_EXACT <= int(values.min(initial=0)) and int(values.max(initial=0)) <= _EXACT
    return bool(np.can_cast(values.dtype, dtype))


def _numbers(dtype: np.dtype[Any], values: Iterable[Any]) -> Array:
    if isinstance(values, np.ndarray) and _casts_exactly(values, dtype):
        return np.require(values, dtype, ["C", "A"])
    if dtype.kind == "f":
        return np.array([_real(value) for value in values], dtype)
    integers = [operator.index(value) for value in values]
    limits = np.iinfo(dtype)
    if integers and not limits.min <= min(integers) <= max(integers) <= limits.max:
        raise OverflowError(f"a value is outside {limits.min} to {limits.max}")
    return np.array(integers, dtype)


def _real(value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{value!r} is not a number")
    rounded = float(value)
    if abs(rounded) >= _EXACT and (value != rounded if math.isinf(rounded) else int(value) != rounded):
        raise ValueError(f"no float is exactly {value}; use a number column, or round it with float()")
    return rounded


def _texts(values: Iterable[Any]) -> tuple[Array, object]:
    encoded = []
    for value in values:
        if not isinstance(value, str):
            raise TypeError(f"{value!r} is not a str")
        encoded.append(value.encode())
    storage = ctypes.create_string_buffer(b"".join(encoded))
    texts = np.empty(len(encoded), _TEXT)
    texts["size"] = [len(text) for text in encoded]
    texts["data"] = np.cumsum(texts["size"]) - texts["size"] + np.uintp(ctypes.addressof(storage))
    return texts, storage
