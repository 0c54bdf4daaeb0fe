import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from arena_leaderboard.profile import (
    HISTORY_POINTS,
    Meetings,
    Rivals,
    SeatSplit,
    SizeSplit,
    profile,
)
from arena_leaderboard.ranking import Strengths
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
    assert version.by_seat == [
        SeatSplit(2, 1, 1.5, 0.75, 0, 0, seat=0),
        SeatSplit(1, 0, 2, 0.25, 0, 0, seat=1),
    ]
    assert version.by_size == [
        SizeSplit(1, 1, 1, 1, 0, 0, seats=2),
        SizeSplit(2, 0, 2, 0.375, 0, 0, seats=3),
    ]
    met = [(row.bot, row.meetings, row.above, row.tied) for row in version.by_opponent]
    assert met == [("bob", 3, 1, 0), ("cy", 2, 1, 1)]
    assert json.loads(json.dumps(asdict(page)))["versions"][0]["history"][-1][0] == 3


def test_head_to_head_has_both_orders():
    met = Rivals(Strengths(RESULTS, ())).of
    assert [list(met(id)) for id in (5, 7, 9)] == [[7, 9], [5, 9], [5, 7]]
    assert (met(7)[5], met(9)[5]) == (Meetings(3, 2, 0), Meetings(2, 0, 1))


@pytest.mark.parametrize(
    "shape", ["2 to 7 seats", "gauntlet", "one always wins", "two always fault"]
)
def test_a_history_leads_to_the_figure_beside_it(shape):
    results = sim.hard_shapes(np.random.default_rng(0), 90)[shape]
    results = replace(results, scores=-(results.ranks**2.0), objective="score")
    (version,) = profile(sim.joined(*[results] * 3), sim.entrants(60), "bot0").versions
    ends = (version.mu, version.sigma), (version.expected_score, version.margin / 2)
    for history, end in zip((version.history, version.score_history), ends, strict=True):
        assert (history[0][0], history[-1]) == (1, (version.matches, *end))
        assert len(history) == min(version.matches, HISTORY_POINTS)
        # The last step is no jump, and the band has narrowed.
        assert abs(history[-2][1] - end[0]) < end[1] < history[0][2]


def test_a_history_shows_a_good_start_and_a_bad_end():
    tables = [[0, 1], [1, 0]] * 50
    results = sim.scored(tables, [[3, -3], [-3, 3]] * 25 + [[-1, 1], [1, -1]] * 25)
    (version,) = profile(results, sim.entrants(2), "bot0").versions
    assert [version.score_history[at][1] for at in (0, 49, 99)] == pytest.approx([3, 3, 1])
    assert version.history[49][1] > version.history[74][1] > version.mu == pytest.approx(25)


def test_an_empty_ladder_and_an_unknown_name():
    empty = Results.of([])
    assert Rivals(Strengths(empty, ())).of(5) == {}
    assert profile(empty, ENTRANTS, "ada").unrated_versions == [1, 2]
    with pytest.raises(KeyError):
        profile(RESULTS, ENTRANTS, "nobody")
