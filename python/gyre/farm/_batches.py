"""Which units a worker gets next. It knows no clock, process or file."""
import collections
import math
from dataclasses import dataclass, field

from gyre._errors import Error

SECONDS = 2.0  # What a batch should take, against some 30 ms for handing it out.
LEAST_SECONDS = 0.2
GROWTH = 8
LEAST_BATCHES = 20  # Cheap units early on must not lead to one batch of all the costly ones.
LANES = 64  # A thread can search from this many units at once.
MOST_LOSSES = 4


@dataclass(eq=False)
class Hand:
    """A worker, with what its last batch has shown of its speed."""
    threads: int
    batch: range | None = None
    since: float = 0
    rate: float = 0  # Units a second.
    shortest: float = math.inf
    largest: float = math.inf  # The most units that it is trusted with next.
    fits: float = math.inf  # The most units that it has memory for.


@dataclass
class Batches:
    units: int
    waiting: list[range]
    hands: list[Hand] = field(default_factory=list)
    running: set[range] = field(default_factory=set)
    losses: collections.Counter[int] = field(default_factory=collections.Counter)

    @staticmethod
    def apart_from(units: int, done: list[range]) -> "Batches":
        ordered = sorted(done, key=lambda batch: batch.start)
        gaps = map(range, [0, *(batch.stop for batch in ordered)], [*(batch.start for batch in ordered), units])
        return Batches(units, [gap for gap in gaps if gap])

    @property
    def done(self) -> int:
        return self.units - sum(map(len, [*self.waiting, *self.running]))

    def assign(self, hand: Hand, now: float) -> range | None:
        """For an idle worker. When nothing is waiting, it repeats a batch that is overdue."""
        if self.waiting:
            size = self._size_for(hand)
            first = self.waiting.pop(0)
            hand.batch = first[:size]
            if first[size:]:
                self.waiting.insert(0, first[size:])
            self.running.add(hand.batch)
        else:
            hand.batch = next((other.batch for other in self.hands if self._is_overdue(other, hand, now)), None)
        hand.since = now
        return hand.batch

    def finish(self, hand: Hand, seconds: float) -> range | None:
        """Returns its batch, unless another worker has finished that first."""
        batch, hand.batch = hand.batch, None
        assert batch
        hand.rate, hand.shortest = len(batch) / max(seconds, 1e-6), min(hand.shortest, seconds)
        hand.largest = GROWTH * len(batch)
        if batch not in self.running:
            return None
        self.running.remove(batch)
        return batch

    def shrink(self, hand: Hand) -> bool:
        """Its batch was too large for its memory. False if there is no smaller one."""
        assert hand.batch
        hand.fits = len(hand.batch) // 2
        self._give_back(hand)
        return hand.fits > 0

    def lose(self, hand: Hand) -> None:
        self.hands.remove(hand)
        if batch := self._give_back(hand):
            self.losses[batch.start] += 1
            if self.losses[batch.start] == MOST_LOSSES:
                raise Error(f"error: {MOST_LOSSES} workers were lost while they ran the same units; these may crash a "
                            "functor, or need more memory than the machines have")

    def _runners(self, batch: range) -> int:
        return sum(hand.batch == batch for hand in self.hands)

    def _give_back(self, hand: Hand) -> range | None:
        batch, hand.batch = hand.batch, None
        if not batch or batch not in self.running or self._runners(batch):
            return None
        self.running.remove(batch)
        self.waiting.insert(0, batch)
        return batch

    def _is_overdue(self, other: Hand, idle: Hand, now: float) -> bool:
        if not other.batch or other.batch not in self.running or self._runners(other.batch) > 1:
            return False
        rate = max(idle.rate, other.rate)
        return len(other.batch) <= idle.fits and now - other.since > SECONDS + 2 * len(other.batch) / (rate or 1)

    def _size_for(self, hand: Hand) -> int:
        size = 0.0
        if hand.rate:
            # Where even a small batch takes long, much of that may be a fixed cost.
            steady = hand.rate * max(SECONDS, 10 * hand.shortest)
            # Half of its share of what is left, so that all workers end together.
            rates = sum(other.rate or hand.rate for other in self.hands)
            fair = max(sum(map(len, self.waiting)) * hand.rate / rates / 2, hand.rate * LEAST_SECONDS)
            size = min(steady, fair, hand.largest, self.units / LEAST_BATCHES)
        if size > LANES * hand.threads:
            size -= size % (LANES * hand.threads)
        return int(min(max(size, hand.threads), hand.fits))
