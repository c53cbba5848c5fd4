"""The sizes of batches, with simulated workers and time."""
import heapq
import itertools
import unittest
from collections.abc import Callable

from gyre import Error
from gyre.farm._batches import MOST_LOSSES, Batches, Hand

HANDING_OUT = 0.01


def simulate(batches: Batches, speeds: list[float], cost: Callable[[int], float]) -> tuple[float, list[range]]:
    """Returns when the job ends, and the batches that counted."""
    batches.hands += [Hand(1) for _ in speeds]
    now, order = 0.0, itertools.count()
    counted: list[range] = []
    ends: list[tuple[float, int, Hand]] = []
    while batches.done < batches.units:
        for hand, speed in zip(batches.hands, speeds):
            if not hand.batch and (batch := batches.assign(hand, now)):
                heapq.heappush(ends, (now + HANDING_OUT + sum(map(cost, batch)) / speed, next(order), hand))
        now = min(ends[0][0], now + 0.1)
        if ends[0][0] == now:
            hand = heapq.heappop(ends)[2]
            counted += filter(None, [batches.finish(hand, now - hand.since - HANDING_OUT)])
    return now, counted


class BatchesTest(unittest.TestCase):
    def check(self, speeds: list[float], cost: Callable[[int], float], units: int = 20_000) -> None:
        seconds, counted = simulate(Batches.apart_from(units, []), speeds, cost)
        self.assertEqual(sorted(itertools.chain(*counted)), list(range(units)))
        self.assertLess(seconds, 1.1 * sum(map(cost, range(units))) / sum(speeds))

    def test_equal_workers(self) -> None:
        self.check([1, 1], lambda unit: 0.002)

    def test_unequal_workers(self) -> None:
        self.check([8, 1, 0.2], lambda unit: 0.02)

    def test_worker_that_never_answers(self) -> None:
        self.check([1, 1, 1e-12], lambda unit: 0.01)

    def test_costly_units_after_cheap_ones(self) -> None:
        self.check([1, 1, 1], lambda unit: 1e-6 if unit < 10_000 else 0.05)

    def test_resuming(self) -> None:
        _, counted = simulate(Batches.apart_from(100, [range(90, 100), range(0, 10), range(20, 30)]), [1], lambda _: 1)
        self.assertEqual(list(itertools.chain(*counted)), [*range(10, 20), *range(30, 90)])

    def test_too_little_memory(self) -> None:
        hand = Hand(4)
        batches = Batches(10, [range(10)], [hand])
        for size in 4, 2, 1:
            self.assertEqual(batches.assign(hand, 0), range(size))
            self.assertEqual(batches.shrink(hand), size > 1)

    def test_units_that_kill_every_worker(self) -> None:
        batches = Batches(10, [range(10)], [Hand(1) for _ in range(MOST_LOSSES)])
        with self.assertRaisesRegex(Error, "workers were lost"):
            for hand in list(batches.hands):
                self.assertEqual(batches.assign(hand, 0), range(1))
                batches.lose(hand)
        self.assertEqual(batches.hands, [])
