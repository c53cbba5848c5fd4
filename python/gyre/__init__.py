"""Runs Datalog programs on tables: at once, in a session, or from libraries that Gyre has compiled."""
from gyre._abi import Kind
from gyre._columns import Attribute
from gyre._display import Report
from gyre._errors import Cancelled, CompilerWarning, Error, Note, VersionMismatch
from gyre._instance import Instance, Relation
from gyre._jit import Result, Session, instance, run
from gyre._program import Program, compile, load
from gyre._table import Table
from gyre._why import Explanation

__all__ = ["Attribute", "Cancelled", "CompilerWarning", "Error", "Explanation", "Instance", "Kind", "Note",
           "Program", "Relation", "Report", "Result", "Session", "Table", "VersionMismatch", "compile", "instance",
           "load", "run"]
