"""Every case, by kind."""
from bench.growth import (cycles, demand, fields, groups, inequalities, keys, others, ranks, recursions, seeks,
                          subsumption, windows)
from bench.growth.case import Case

KINDS = (fields, keys, inequalities, seeks, ranks, windows, groups, subsumption, recursions, cycles, demand, others)
CASES = [value for kind in KINDS for value in vars(kind).values() if isinstance(value, Case)]
# Gyre still takes quadratic time on these, as docs/limits.md says.
QUADRATIC = (seeks.successor_by_nothing_between, recursions.longest_rising_subsequence)
