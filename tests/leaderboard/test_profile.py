import json
from dataclasses import asdict

import numpy as np
import pytest

from arena_leaderboard.profile import (
    HISTORY_POINTS,
    Meetings,
    SeatSplit,
    SizeSplit,
    head_to_head,
    histories,
    profile,
)
from arena_leaderboard.ratings.running import RunningRatings
from arena_leaderboard.results import Results
from arena_leaderboard.standings import Entrant
from tests.leaderboard import simulation as sim

ENTRANTS = [
    Entrant(5, "ada", 1, False),
    Entrant(6, "ada", 2),
    Entrant(7, "bob", 1),
    Entrant(9, "cy", 1),
]
RESULTS = Results.of(
    [
        [(5, 1, False), (7, 2, False)],
        [(7, 1, False), (5, 2, True), (9, 2, True)],
        [(5, 2, False), (9, 3, False), (7, 1, False)],
    ]
)


def test_results_by_seat_size_and_opponent():
    page = profile(RESULTS, ENTRANTS, "ada")
    (version,) = page.versions
    assert (page.unrated_versions, page.current_version) == ([2], 2)
    assert version.by_seat == [SeatSplit(2, 1, 1.5, 0.75, seat=0), SeatSplit(1, 0, 2, 0.25, seat=1)]
    assert version.by_size == [SizeSplit(1, 1, 1, 1, seats=2), SizeSplit(2, 0, 2, 0.375, seats=3)]
    met = [(row.bot, row.meetings, row.above, row.tied) for row in version.by_opponent]
    assert met == [("bob", 3, 1, 0), ("cy", 2, 1, 1)]
    assert json.loads(json.dumps(asdict(page)))["versions"][0]["history"][-1][0] == 3


def test_head_to_head_has_both_orders():
    met = head_to_head(RESULTS)
    assert len(met) == 6
    assert (met[7, 5], met[9, 5]) == (Meetings(3, 2, 0), Meetings(2, 0, 1))


def test_histories_are_samples_of_the_running_rating():
    results = sim.round_robin(np.random.default_rng(0), [20, 24, 26, 30], 250)
    running, full = RunningRatings(), []
    for seats in sim.matches_of(results):
        running.update([seat[0] for seat in seats], [seat[1] for seat in seats])
        full.append((len(full) + 1, *running.rating(2)))
    history = histories(results)[2]
    assert len(history) == HISTORY_POINTS
    assert set(history) <= set(full)
    assert (history[0], history[-1]) == (full[0], full[-1])


def test_an_empty_ladder_and_an_unknown_name():
    empty = Results.of([])
    assert (histories(empty), head_to_head(empty)) == ({}, {})
    assert profile(empty, ENTRANTS, "ada").unrated_versions == [1, 2]
    with pytest.raises(KeyError):
        profile(RESULTS, ENTRANTS, "nobody")
