"""Passes pandas frames and mappings of columns as Arrow batches, so that one set of rules converts all tables.

Neither pandas nor pyarrow is imported here. What a frame holds in Arrow's form is not copied.
"""
import contextlib
import ctypes
import datetime
import decimal
import numbers
import sys
import uuid
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gyre import _arrow
from gyre._columns import Array

_FORMATS = {"i1": "c", "u1": "C", "i2": "s", "u2": "S", "i4": "i", "u4": "I", "i8": "l", "u8": "L", "f4": "f",
            "f8": "g"}
_TIME_UNITS = {"s": "s", "ms": "m", "us": "u", "ns": "n"}
_EPOCH = datetime.datetime(1970, 1, 1)


def is_frame(table: object) -> bool:
    pandas = sys.modules.get("pandas")
    has_fields = isinstance(table, np.ndarray) and table.dtype.names is not None
    return has_fields or pandas is not None and isinstance(table, (pandas.DataFrame, pandas.Series))


def named_columns(table: Any, needed: int) -> list[tuple[str, Any]]:
    """A frame's named index counts too. It comes first, as it is shown, only if the columns would not do."""
    if isinstance(table, Mapping):
        return [(str(name), values) for name, values in table.items()]
    if isinstance(table, np.ndarray):
        return [(name, table[name]) for name in table.dtype.names or ()]
    if table.ndim == 1:
        table = table.to_frame()
    columns = [(str(name), values) for name, values in table.items()]
    index = [(str(name), table.index.get_level_values(level)) for level, name in enumerate(table.index.names)
             if name is not None and name not in table.columns]
    return index + columns if len(columns) < needed else columns + index


@dataclass
class Column:
    schema: _arrow.Schema
    array: _arrow.Array
    owner: object = None


def _column(format: str, length: int, missing: Array | None, *buffers: Array) -> Column:
    nulls = 0 if missing is None else int(missing.sum())
    held = [np.packbits(~missing, bitorder="little") if missing is not None and nulls else None,
            *map(np.ascontiguousarray, buffers)]
    addresses = (ctypes.c_void_p * len(held))(*(None if each is None else each.ctypes.data for each in held))
    return Column(_arrow.Schema(format.encode()), _arrow.Array(length, nulls, 0, len(held), 0, addresses), held)


def unused(length: int) -> Column:
    return _column("n", length, None)


def _from_array(values: Array, missing: Array | None, zone: str = "") -> Column:
    kind = values.dtype.kind
    if kind == "b":
        return _column("b", len(values), missing, np.packbits(values, bitorder="little"))
    if kind in "mM":
        unit = np.datetime_data(values.dtype)[0]
        missing = np.isnat(values) if missing is None else missing | np.isnat(values)
        if kind == "M" and unit in ("Y", "M", "W", "D"):
            return _column("tdm", len(values), missing, values.astype("M8[ms]").view(np.int64))
        unit = unit if unit in _TIME_UNITS else "s" if unit in ("W", "D", "h", "m") else "ns"
        format = f"ts{_TIME_UNITS[unit]}:{zone}" if kind == "M" else f"tD{_TIME_UNITS[unit]}"
        return _column(format, len(values), missing, values.astype(f"{kind}8[{unit}]", casting="safe").view(np.int64))
    if kind in "iuf":
        code = "f4" if values.dtype == np.float16 else values.dtype.str[1:]
        if code not in _FORMATS:
            raise TypeError(f"it has the type {values.dtype}")
        return _column(_FORMATS[code], len(values), missing, values.astype(code, copy=False))
    return _from_objects(values.tolist(), missing)


def _from_texts(texts: Sequence[str], missing: Array | None) -> Column:
    joined = "".join(texts).encode()
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts if joined.isascii() else map(str.encode, texts)), np.int64, len(texts)),
              out=offsets[1:])
    return _column("U", len(texts), missing, offsets, np.frombuffer(joined + b"\0", np.uint8))


def _microseconds(moment: datetime.datetime) -> int:
    return (moment.replace(tzinfo=None) - _EPOCH - (moment.utcoffset() or datetime.timedelta())) \
        // datetime.timedelta(microseconds=1)


def _moments(values: Sequence[datetime.datetime]) -> Array:
    """In nanoseconds only if some have them, since that unit spans few years."""
    if not any(getattr(value, "nanosecond", 0) for value in values):
        return np.array(list(map(_microseconds, values)), "M8[us]")
    return np.array([_microseconds(value) * 1000 + getattr(value, "nanosecond", 0) for value in values], "M8[ns]")


def _from_objects(values: list[Any], missing: Array | None) -> Column:
    if missing is None:
        # Among other values, NaN stands for a missing one too.
        has_text = any(isinstance(value, str) for value in values)
        absent = {id(getattr(sys.modules.get("pandas"), name, None)) for name in ("NA", "NaT")} | {id(None)}
        missing = np.fromiter((id(value) in absent or has_text and value != value for value in values), bool,
                              len(values))
    if missing.all():
        return unused(len(values))
    # The first value that is there stands in for the others.
    first = values[int(missing.argmin())]
    for row in np.flatnonzero(missing).tolist():
        values[row] = "" if isinstance(first, str) else first
    types = set(map(type, values))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(each, kinds) for each in types)

    if all_are(str):
        return _from_texts(values, missing)
    if all_are(bool, np.bool_):
        return _from_array(np.array(values, bool), missing)
    if all_are(float, np.floating):
        return _from_array(np.array(values, float), missing)
    if all_are(numbers.Integral) and -2**63 <= min(values) and max(values) < 2**63:
        return _from_array(np.array(values, np.int64), missing)
    if all_are(numbers.Integral) and 0 <= min(values) and max(values) < 2**64:
        return _from_array(np.array(values, np.uint64), missing)
    if all_are(datetime.datetime):
        return _from_array(_moments(values), missing, "UTC" if first.tzinfo else "")
    if types == {datetime.date}:
        return _from_array(np.array(values, "M8[D]"), missing)
    if all_are(numbers.Integral, float, np.floating) and not all_are(numbers.Integral):
        for value in values:
            if isinstance(value, numbers.Integral) and abs(int(value)) > 2**53:
                raise ValueError(f"it mixes floats with {value}, which a float may round")
    if all_are(str, numbers.Integral, float, np.floating, decimal.Decimal, uuid.UUID):
        return _from_texts(list(map(str, values)), missing)  # The declared type says how to read them.
    raise TypeError(f"it has values of the type {' and '.join(sorted(each.__name__ for each in types))}")


def _from_arrow(values: Any) -> Column:
    capsules = values.__arrow_c_array__()
    schema = _arrow.Schema.from_address(_arrow.address_in(capsules[0], b"arrow_schema"))
    return Column(_arrow.Schema.from_buffer_copy(schema),
                  _arrow.Array.from_address(_arrow.address_in(capsules[1], b"arrow_array")), capsules)


def _from_polars(values: Any) -> Column:
    capsule = values.rechunk().__arrow_c_stream__()
    address = _arrow.address_in(capsule)
    stream, schema, array = _arrow.Stream.from_address(address), _arrow.Schema(), _arrow.Array()
    if stream.get_schema(address, schema) or stream.get_next(address, array):
        raise MemoryError
    column = Column(_arrow.Schema.from_buffer_copy(schema), array, capsule)
    for owned in (schema, array):
        if owned.release:
            weakref.finalize(column, owned.release, owned)
    return column


def _from_pandas(values: Any) -> Column:
    held = values.array
    if str(values.dtype).startswith("period"):  # Its Arrow form is a count of periods since 1970.
        return _from_objects(list(map(str, held)), np.asarray(values.isna()))
    pyarrow: Any = sys.modules.get("pyarrow")
    if pyarrow is not None and hasattr(held, "__arrow_array__"):
        converted = held.__arrow_array__()
        if hasattr(converted, "combine_chunks"):
            converted = converted.chunk(0) if converted.num_chunks == 1 else converted.combine_chunks()
        if hasattr(converted, "__arrow_c_array__"):
            return _from_arrow(converted)
    if values.dtype == object and hasattr(pyarrow, "Array") and hasattr(pyarrow.Array, "__arrow_c_array__"):
        # Most such columns are text, which pyarrow converts several times as fast.
        with contextlib.suppress(pyarrow.ArrowException):
            return _from_arrow(pyarrow.array(values.to_numpy(), pyarrow.large_string(), from_pandas=True))
    if isinstance(values.dtype, np.dtype):
        return _from_array(values.to_numpy(), None if values.dtype.kind in "iub" else np.asarray(values.isna()))
    if hasattr(held, "codes"):
        column, entries = _from_array(held.codes, held.codes < 0), _from_pandas(held.categories)
        column.schema.dictionary = ctypes.pointer(entries.schema)
        column.array.dictionary = ctypes.pointer(entries.array)
        return Column(column.schema, column.array, (column.owner, entries))
    if getattr(values.dtype, "tz", None):
        return _from_array(held.tz_convert(None).to_numpy(), None, "UTC")
    missing = np.asarray(values.isna())
    if hasattr(values.dtype, "numpy_dtype"):
        return _from_array(values.to_numpy(values.dtype.numpy_dtype, na_value=0), missing)
    return _from_objects(values.tolist(), missing)


def converted(values: Any) -> Column:
    """Raises TypeError or ValueError."""
    if isinstance(values, (str, bytes, Mapping, set, frozenset)) or getattr(values, "ndim", 1) != 1:
        raise TypeError(f"expected a list or array with one value for each row, and not a {type(values).__name__}")
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(values, (pandas.Series, pandas.Index)):
        return _from_pandas(values)
    if isinstance(values, np.ndarray):
        return _from_array(np.asarray(values), values.mask if np.ma.is_masked(values) else None)  # type: ignore
    if hasattr(values, "rechunk") and hasattr(values, "__arrow_c_stream__") and len(values):
        return _from_polars(values)
    if hasattr(values, "combine_chunks"):
        values = values.combine_chunks()
    if hasattr(values, "__arrow_c_array__"):
        return _from_arrow(values)
    return _from_objects(list(values), None)


def batch(names: Sequence[bytes | None], columns: Sequence[Column], rows: int) -> Column:
    for name, column in zip(names, columns):
        column.schema.name = name
    schemas = (ctypes.POINTER(_arrow.Schema) * len(columns))(*(ctypes.pointer(each.schema) for each in columns))
    arrays = (ctypes.POINTER(_arrow.Array) * len(columns))(*(ctypes.pointer(each.array) for each in columns))
    return Column(_arrow.Schema(b"+s", n_children=len(columns), children=schemas),
                  _arrow.Array(rows, n_children=len(columns), children=arrays), columns)
