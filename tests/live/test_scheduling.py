"""What is played next, and in which order the workers get it."""

from queue import SimpleQueue
from types import SimpleNamespace

import numpy as np

from arena.errors import HostFailure
from arena.live.ladder import find_need
from arena.live.player import SharedRunner
from arena.model.match import Block
from arena.model.progress import Reporter
from arena_leaderboard.results import Results

FIELD = [SimpleNamespace(id=id) for id in (1, 2, 3, 4)]


def duels(*series):
    """Each is a winner, a loser, and how often."""
    players = np.array([id for *pair, times in series for id in pair * times])
    count = len(players) // 2
    return Results(np.full(count, 2), players, np.tile([1, 2], count), np.zeros(2 * count, bool))


def clear(one, other):
    return (one, other, 150), (other, one, 30)


def test_new_versions_come_first_then_doubts_then_nothing():
    settled = *clear(1, 2), *clear(2, 3)
    need = find_need(duels(*settled), FIELD, enough=2000)
    assert need.newcomers == 1 and need.weights[3] == 1 and sum(need.weights[:3]) <= 1
    close = duels(*settled, (3, 4, 21), (4, 3, 19))
    need = find_need(close, FIELD, enough=2000)
    assert need.newcomers == 0 and need.weights[0] == 0 < min(need.weights[2:])
    assert find_need(close, FIELD, enough=40) is None
    assert find_need(duels(*settled, *clear(3, 4)), FIELD, enough=2000) is None


class OneWorker:
    capacity = 1

    def __init__(self):
        self.played = []

    def submit(self, block):
        self._block = block
        self.played += block.specs

    def collect(self):
        (spec,) = self._block.specs
        return [(self._block, HostFailure(spec) if spec == "fails" else [spec.upper()])]


def test_a_try_out_waits_for_one_match_and_a_block_ends_whole():
    worker, outbox = OneWorker(), SimpleQueue()
    shared = SharedRunner(worker, Reporter())
    shared.add(Block(0, None, ("a", "b", "c")), outbox, urgent=False)
    shared.add(Block(1, None, ("fails", "d")), outbox, urgent=False)
    shared.advance()
    shared.add(Block(0, None, ("try",)), outbox, urgent=True)
    for _ in range(5):
        shared.advance()
    assert worker.played == ["a", "try", "b", "c", "fails", "d"]
    results = [outbox.get_nowait()[1] for _ in range(3)]
    assert results[:2] == [["TRY"], ["A", "B", "C"]] and isinstance(results[2], HostFailure)
