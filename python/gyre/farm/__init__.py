"""Runs a program's independent units on many workers. docs/farm.md describes it."""
from gyre.farm._calling import Batch, run

__all__ = ["Batch", "run"]
