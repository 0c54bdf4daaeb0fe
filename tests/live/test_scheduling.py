"""What is played next."""

from types import SimpleNamespace

import numpy as np

from arena.live.ladder import find_need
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
