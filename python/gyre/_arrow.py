"""Arrow's C interfaces and their capsules, for ctypes."""
import ctypes
from ctypes import CFUNCTYPE, POINTER, PYFUNCTYPE, Structure, c_char_p, c_int, c_int64, c_void_p, py_object

from gyre import _abi


class Schema(Structure):
    pass


class Array(Structure):
    pass


Schema._fields_ = [("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p), ("flags", c_int64),
                   ("n_children", c_int64), ("children", POINTER(POINTER(Schema))), ("dictionary", POINTER(Schema)),
                   ("release", CFUNCTYPE(None, POINTER(Schema))), ("private_data", c_void_p)]
Array._fields_ = [("length", c_int64), ("null_count", c_int64), ("offset", c_int64), ("n_buffers", c_int64),
                  ("n_children", c_int64), ("buffers", POINTER(c_void_p)), ("children", POINTER(POINTER(Array))),
                  ("dictionary", POINTER(Array)), ("release", CFUNCTYPE(None, POINTER(Array))),
                  ("private_data", c_void_p)]


class Stream(Structure):
    _fields_ = [("get_schema", CFUNCTYPE(c_int, c_void_p, POINTER(Schema))),
                ("get_next", CFUNCTYPE(c_int, c_void_p, POINTER(Array)))]


_new_capsule = PYFUNCTYPE(py_object, c_void_p, c_void_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
_pointer_in = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def address_in(capsule: object, name: bytes = b"arrow_array_stream") -> int:
    return int(_pointer_in(capsule, name))


def new_stream(support: _abi.Support, original: object = None) -> object:
    """A capsule with an empty stream, or with a copy of one that Gyre has filled."""
    address = support.new_stream(None if original is None else address_in(original))
    if not address:
        raise MemoryError
    return _new_capsule(address, support.capsule_name, support.free_capsule)
