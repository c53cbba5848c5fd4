"""gyre.h for ctypes, and the tables of functions that the native libraries have for this package alone."""
import enum
from ctypes import (CFUNCTYPE, POINTER, Structure, c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64,
                    c_void_p)
from typing import Any

VERSION = 3
OK, ERROR, CANCELLED, VERSION_MISMATCH = range(4)
ADDED, REMOVED = range(2)
INPUT, OUTPUT, PRINTSIZE = 1, 2, 4
HEADER = {None: 0, True: 1, False: 2}
SPACES = {None: 0, "keep": 1, "trim": 2}
KEEP_OR_SKIP = {None: 0, "keep": 1, "skip": 2}


class Kind(enum.IntEnum):
    NUMBER = 0
    UNSIGNED = 1
    FLOAT = 2
    SYMBOL = 3
    RECORD = 4


class Attribute(Structure):
    _fields_ = [("name", c_char_p), ("type", c_char_p), ("kind", c_int), ("optional", c_int)]


class Relation(Structure):
    _fields_ = [("name", c_char_p), ("roles", c_uint), ("arity", c_size_t), ("columns", POINTER(Attribute))]


class FileOptions(Structure):
    _fields_ = [("header", c_int), ("columns", POINTER(c_char_p)), ("column_count", c_size_t), ("encoding", c_char_p),
                ("spaces", c_int), ("repeated_header", c_int), ("comments", c_int), ("format", c_char_p)]


def status_function(*arguments: Any) -> Any:
    return CFUNCTYPE(c_int, c_void_p, *arguments)


class Api(Structure):
    _fields_ = [
        ("create", status_function(c_uint32, POINTER(c_void_p))),
        ("destroy", CFUNCTYPE(None, c_void_p)),
        ("error", CFUNCTYPE(c_char_p, c_void_p)),
        ("notes", CFUNCTYPE(c_char_p, c_void_p)),
        ("relation", CFUNCTYPE(POINTER(Relation), c_void_p, c_size_t)),
        ("parameter", CFUNCTYPE(POINTER(Attribute), c_void_p, c_size_t)),
        ("set_parameter", status_function(c_char_p, c_char_p)),
        ("set_threads", status_function(c_size_t)),
        ("set_memory_limit", status_function(c_uint64)),
        ("insert", status_function(c_char_p, POINTER(c_void_p), c_size_t, c_size_t)),
        ("insert_file", status_function(c_char_p, c_char_p, POINTER(FileOptions))),
        ("insert_folder", status_function(c_char_p)),
        ("run", status_function()),
        ("cancel", CFUNCTYPE(None, c_void_p)),
        ("size", status_function(c_char_p, POINTER(c_uint64))),
        ("read", status_function(c_char_p, c_uint64, POINTER(c_void_p), c_size_t, c_size_t, POINTER(c_size_t))),
        ("write_file", status_function(c_char_p, c_char_p)),
        ("write_folder", status_function(c_char_p)),
        ("remove", status_function(c_char_p, POINTER(c_void_p), c_size_t, c_size_t)),
        ("change_size", status_function(c_char_p, c_int, POINTER(c_uint64))),
        ("read_change",
         status_function(c_char_p, c_int, c_uint64, POINTER(c_void_p), c_size_t, c_size_t, POINTER(c_size_t))),
        ("change_by_batch", status_function(c_char_p, c_int, c_void_p, c_void_p)),
        ("change_by_stream", status_function(c_char_p, c_int, c_void_p)),
        ("read_stream", status_function(c_char_p, c_void_p)),
    ]


class Support(Structure):
    """`gyre_python_api` in runtime/api/python_support.cpp."""
    _fields_ = [
        ("heed_interrupts", CFUNCTYPE(None, c_void_p)),
        ("progress", CFUNCTYPE(None, c_void_p, c_char_p, c_size_t)),
        ("pick", status_function(c_char_p, POINTER(c_char_p), c_size_t, POINTER(c_size_t))),
        ("new_stream", CFUNCTYPE(c_void_p, c_void_p)),
        ("free_capsule", c_void_p),
        ("capsule_name", c_void_p),
    ]


class Jit(Structure):
    """`gyre_jit_api` in cli/python/jit_api.cpp."""
    _fields_ = [
        ("api", POINTER(Api)),
        ("open_program", status_function(POINTER(c_char_p), c_char_p, c_char_p, POINTER(c_char_p), c_bool)),
        ("read_inputs", status_function()),
        ("open_session", status_function(POINTER(c_char_p))),
        ("add", status_function(c_char_p)),
        ("load", status_function(c_char_p)),
        ("retract", status_function(c_char_p)),
        ("replace", status_function(c_char_p)),
        ("undo", status_function()),
        ("describe", status_function(c_char_p, POINTER(Relation))),
        ("query", status_function(c_char_p, c_void_p)),
        ("explain", status_function(c_char_p, POINTER(c_char_p))),
        ("profile", status_function(c_bool, POINTER(c_char_p))),
        ("why", status_function(c_char_p, c_int, POINTER(c_char_p))),
    ]


class Program(Structure):
    _fields_ = [("api", POINTER(Api))]
