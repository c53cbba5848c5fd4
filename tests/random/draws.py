"""Draws that depend only on a seed and their subject, and so stay the same while the rest of a case shrinks."""
import hashlib
from random import Random


def draw_for(seed: int, subject: str) -> float:
    """At least 0 and below 1."""
    return int.from_bytes(hashlib.blake2b(f"{seed} {subject}".encode(), digest_size=4).digest()) / 2**32


def late_share(seed: int, relation: str) -> float:
    """Of the relation's rows: the first step may have none, some, nearly all or all of them."""
    return Random(f"{seed} {relation}").choice([0, 0.05, 0.2, 0.2, 0.5, 0.5, 1])


def arrival(seed: int, subject: str, late: float, steps: int) -> int:
    """One of two or more steps, which is not the first with the probability `late`."""
    draw = draw_for(seed, subject)
    return 1 + int(draw / late * (steps - 1)) if draw < late else 0
