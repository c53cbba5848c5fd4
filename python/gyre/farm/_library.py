"""The functions that the runtime has for the farm alone: `gyre_farm_api` in runtime/api/c_api.cpp."""
import ctypes
from ctypes import POINTER, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path

from gyre import _abi, _columns
from gyre._columns import Array
from gyre._handle import c_string
from gyre._instance import Instance
from gyre._program import Program


class _Api(ctypes.Structure):
    _fields_ = [
        ("open_job", _abi.status_function(c_char_p)),
        ("join", _abi.status_function(c_char_p)),
        ("run_batch", _abi.status_function(c_uint64, c_uint64, c_char_p)),
        ("read_batch",
         _abi.status_function(c_char_p, c_size_t, POINTER(c_void_p), c_size_t, c_size_t, POINTER(c_uint64))),
    ]


class JobInstance(Instance):
    def __init__(self, library: Path, job: Path, threads: int = 0, memory_limit: int = 0) -> None:
        program = Program(library)
        super().__init__(program._opener(), threads, memory_limit)
        self._farm = _Api.in_dll(program._library, "gyre_farm_api")
        self._call(self._farm.open_job, c_string(job))

    def join(self, briefing: Path) -> None:
        self._call(self._farm.join, c_string(briefing))
        self.notes.clear()  # The coordinator has made the same remarks on the input.

    def run_batch(self, units: range, receipt: Path) -> None:
        self._call(self._farm.run_batch, units.start, units.stop, c_string(receipt))

    def read_batch(self, receipt: Path, result: int, relation: str) -> dict[str, Array]:
        def read(addresses: object, arity: int, capacity: int) -> int:
            rows = c_uint64()
            self._call(self._farm.read_batch, c_string(receipt), result, addresses, arity, capacity, ctypes.byref(rows))
            return rows.value

        buffers = _columns.Buffers(self._columns_of(relation), read(None, 0, 0))
        return buffers.arrays(read(buffers.addresses, len(buffers.columns), buffers.capacity))
