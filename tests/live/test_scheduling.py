"""What is played next."""

from types import SimpleNamespace

import numpy as np

from arena.live.ladder import Refits, find_need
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
    need = find_need(duels(*settled), FIELD, 2000, Refits())
    assert need.newcomers == 1 and need.weights[3] == 1 and sum(need.weights[:3]) <= 1
    close = duels(*settled, (3, 4, 21), (4, 3, 19))
    need = find_need(close, FIELD, 2000, Refits())
    assert need.newcomers == 0 and need.weights[0] == 0 < min(need.weights[2:])
    assert find_need(close, FIELD, 40, Refits()) is None
    assert find_need(duels(*settled, *clear(3, 4)), FIELD, 2000, Refits()) is None


def test_a_long_history_is_fitted_again_only_when_that_can_change_the_choice():
    history, refits = [(1, 2, 1000), (2, 1, 1000), (2, 3, 20), (3, 2, 20)], Refits()

    def unfitted(*news, field=FIELD):
        results = duels(*history, *news)
        used = find_need(results, field, 9999, refits).strengths.results
        return len(results.sizes) - len(used.sizes)

    assert unfitted(field=FIELD[:3]) == 0
    assert unfitted((4, 3, 8)) == 8  # A newcomer plays next, whatever the ratings are.
    history += (4, 3, 16), (3, 4, 16)
    assert unfitted() == 0
    assert unfitted((4, 3, 4), (1, 2, 50)) == 54
    assert unfitted((4, 3, 12)) == 0
    assert unfitted((4, 3, 12), (1, 2, 200)) == 0


def test_an_old_fit_does_not_say_that_the_ranks_are_settled():
    refits, lead = Refits(), ((1, 2, 1200), (2, 1, 1000))
    assert find_need(duels(*lead), FIELD[:2], 9999, refits) is None
    assert find_need(duels(*lead, (2, 1, 100)), FIELD[:2], 9999, refits)
