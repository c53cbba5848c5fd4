"""Runs Datalog programs that Gyre has compiled to shared libraries."""
from gyre._abi import Kind
from gyre._errors import Cancelled, CompilerWarning, Error, VersionMismatch
from gyre._instance import Attribute, Instance, Relation
from gyre._program import Program, compile, load

__all__ = ["Attribute", "Cancelled", "CompilerWarning", "Error", "Instance", "Kind", "Program", "Relation",
           "VersionMismatch", "compile", "load"]
