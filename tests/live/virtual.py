"""Workers on a virtual clock. A bot's name says how long it takes: `ann 20` uses 20 s a match."""

import random

from arena.errors import HostFailure
from arena.live.workers import Lane, SharedRunner
from arena.model.match import MatchResult, SeatResult
from arena.model.progress import Reporter

OVERHEAD = 0.1


def named_seconds(player):
    return float(player["bot"].partition(" ")[2] or 0)


class VirtualWorkers:
    def __init__(self, capacity, seconds=named_seconds):
        self.capacity, self._seconds = capacity, seconds
        self.now, self.in_play, self._rng = 0.0, [], random.Random(0)
        self.log = []
        """Each match's start, end and spec."""

    def submit(self, block):
        assert len(self.in_play) < self.capacity
        (spec,) = block.specs
        used = [self._seconds(bot.player) for bot in spec.seats]
        ranks = self._rng.sample(range(1, len(used) + 1), len(used))
        seats = tuple(
            SeatResult(rank, None, 1, 0, 0, 0, used_ms=1000 * own)
            for rank, own in zip(ranks, used, strict=True)
        )
        result = MatchResult(b"record", b"seal", seats, sum(used) + OVERHEAD)
        outcome = HostFailure("it failed") if spec.id == "fails" else [result]
        self.in_play.append((self.now + result.seconds, block, outcome))
        self.log.append((self.now, self.now + result.seconds, spec))

    def collect(self):
        """Like the real ones, it returns now and then with nothing."""
        self.now = min(self.now + 0.5, *(end for end, _, _ in self.in_play))
        ended = [(block, outcome) for end, block, outcome in self.in_play if end <= self.now]
        self.in_play = [each for each in self.in_play if each[0] > self.now]
        return ended


class OwnLane(Lane):
    """The ladder's, with no other thread to hand its matches on."""

    def __init__(self, runner):
        super().__init__(SharedRunner(runner, Reporter()), "ladder")

    def collect(self):
        self.shared.advance()
        return [self.outbox.get() for _ in range(self.outbox.qsize())]
