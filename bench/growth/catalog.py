"""Every case, by kind."""
from bench.growth import (cycles, demand, fields, groups, inequalities, keys, others, pairings, ranks, recursions,
                          seeks, subsumption, windows)
from bench.growth.case import Case

KINDS = (fields, keys, inequalities, seeks, ranks, windows, groups, subsumption, recursions, cycles, demand, pairings,
         others)
# A kind may import another's case for its data.
CASES = list(dict.fromkeys(value for kind in KINDS for value in vars(kind).values() if isinstance(value, Case)))
# Gyre still takes quadratic time on these, as docs/limits.md says.
QUADRATIC = (recursions.longest_rising_subsequence,)
