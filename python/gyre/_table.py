import ctypes
import importlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from gyre import _abi, _arrow, _display
from gyre._columns import Array

_DTYPES: dict[bytes, Any] = {b"l": np.int64, b"L": np.uint64, b"g": np.float64}


def _buffer(array: _arrow.Array, position: int, dtype: Any, count: int) -> Array:
    """It lasts as long as the array."""
    memory = (ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(array.buffers[position])
    return np.frombuffer(memoryview(memory), dtype)


def _decoded(array: _arrow.Array, format: bytes, count: int) -> tuple[Array, Array]:
    """A copy of the first values, and which of them are missing."""
    missing = np.zeros(count, bool)
    if array.null_count:
        missing = np.unpackbits(_buffer(array, 0, np.uint8, (count + 7) // 8), count=count, bitorder="little") == 0
    if format in _DTYPES:
        return _buffer(array, 1, _DTYPES[format], count).copy(), missing
    offsets = _buffer(array, 1, np.int32, count + 1)
    text = _buffer(array, 2, np.uint8, int(offsets[-1]))
    values = np.empty(count, object)
    if text.all():  # So a zero can separate them, and one call split them.
        values[:] = np.insert(text, offsets[1:-1], 0).tobytes().decode().split("\0")
    else:
        values[:] = [text[start:end].tobytes().decode() for start, end in itertools.pairwise(offsets)]
    values[missing] = None
    return values, missing


class Table:
    """Rows that Gyre has computed, in Arrow's form. It stays as it is, whatever happens to their source."""

    def __init__(self, support: _abi.Support, stream: object) -> None:
        self._support, self._stream = support, stream
        address, schema = _arrow.address_in(stream), _arrow.Schema()
        if _arrow.Stream.from_address(address).get_schema(address, schema):
            raise MemoryError
        fields = [field.contents for field in schema.children[:schema.n_children]]
        self.names: list[str] = [field.name.decode() for field in fields]
        self._formats: list[bytes] = [field.format for field in fields]
        schema.release(schema)
        self._size = sum(batch.length for batch in self._batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _arrow.new_stream(self._support, self._stream)

    def __len__(self) -> int:
        return int(self._size)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self.rows())

    def rows(self, limit: int | None = None) -> list[tuple[Any, ...]]:
        """A missing value is None."""
        count = len(self) if limit is None else min(limit, len(self))
        columns = [(np.where(missing, None, values) if missing.any() else values).tolist()  # type: ignore
                   for values, missing in self._columns(count)]
        return list(zip(*columns)) if columns else [()] * count

    def to_arrow(self) -> Any:
        return importlib.import_module("pyarrow").table(self)

    def to_polars(self) -> Any:
        return importlib.import_module("polars").DataFrame(self)

    def to_pandas(self) -> Any:
        """Integers stay exact: a column in which some are missing is `Int64` or `UInt64`."""
        pandas = importlib.import_module("pandas")
        # Where pandas keeps its text in Arrow's form, no Python object is made for it.
        is_text_in_arrow = b"u" in self._formats and getattr(pandas.Series(["a"]).dtype, "storage", "") == "pyarrow"
        texts = self.to_arrow() if is_text_in_arrow else None

        def series(position: int, values: Array, missing: Array) -> Any:
            if texts is not None and values.dtype == object:
                return texts.column(position).to_pandas()
            if values.dtype.kind in "iu" and missing.any():
                return pandas.arrays.IntegerArray(values, missing)
            return np.where(missing, np.nan, values) if values.dtype.kind == "f" and missing.any() else values

        columns = self._columns(len(self), with_texts=texts is None)
        return pandas.DataFrame({name: series(position, *columns[position]) for position,
                                 name in enumerate(self.names)},
                                index=pandas.RangeIndex(len(self)), copy=False)

    def __repr__(self) -> str:
        return _display.table_text(*self._shown()) if self.names else str(len(self) > 0).lower()

    def _repr_html_(self) -> str:
        return _display.table_html(*self._shown()) if self.names else repr(self)

    def _shown(self) -> tuple[list[str], list[bool], list[tuple[Any, ...]], int]:
        return self.names, [format in _DTYPES for format in self._formats], self.rows(_display.SHOWN_ROWS), len(self)

    def _batches(self) -> Iterator[_arrow.Array]:
        """Each lasts until the next."""
        stream = self.__arrow_c_stream__()
        address = _arrow.address_in(stream)
        while True:
            batch = _arrow.Array()
            if _arrow.Stream.from_address(address).get_next(address, batch):
                raise MemoryError
            if not batch.release:
                return
            try:
                yield batch
            finally:
                batch.release(batch)

    def _columns(self, count: int, with_texts: bool = True) -> list[tuple[Array, Array]]:
        pieces = [[(np.empty(0, _DTYPES.get(format, object)), np.empty(0, bool))] for format in self._formats]
        for batch in self._batches():
            if count <= 0:
                break
            for position, format in enumerate(self._formats):
                if with_texts or format in _DTYPES:
                    pieces[position].append(_decoded(batch.children[position].contents, format,
                                                     min(count, batch.length)))
            count -= batch.length
        return [(np.concatenate([values for values, _ in own]), np.concatenate([missing for _, missing in own]))
                for own in pieces]
