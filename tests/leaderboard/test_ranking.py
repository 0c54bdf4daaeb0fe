import csv
from dataclasses import replace

import numpy as np
import pytest

from arena_leaderboard.ranking import doubt, standings
from arena_leaderboard.results import Results
from arena_leaderboard.standings import Entrant, dump_standings, leaderboard_csv, load_standings
from tests.leaderboard import simulation as sim

ENTRANTS = [
    Entrant(10, "ada", 1, current=False),
    Entrant(11, "ada", 2, current=False),
    Entrant(12, "ada", 3),
    Entrant(20, "bob", 1),
    Entrant(30, "cy", 1),
    Entrant(40, "idle", 1),
]
RESULTS = Results.of(
    [[(10, 1, False), (20, 2, False), (30, 3, True)]] * 40 + [[(20, 2, False), (12, 1, False)]]
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_current_versions_that_have_played_are_counted_and_ranked():
    table = standings(RESULTS, ENTRANTS)
    rows = {row.label: row for row in table}
    assert rows.keys() == {"ada@3", "bob@1", "cy@1"}
    assert [row.rank for row in table] == [1, 2, 3]
    assert [row.score for row in table] == sorted((r.mu - 3 * r.sigma for r in table), reverse=True)
    assert {
        label: (row.matches, row.wins, row.mean_place, row.faults, row.provisional)
        for label, row in rows.items()
    } == {"ada@3": (1, 1, 1, 0, True), "bob@1": (41, 0, 2, 0, False), "cy@1": (40, 0, 3, 40, False)}


def test_the_predecessor_is_the_last_version_with_a_rating():
    rows = {row.label: row for row in standings(RESULTS, ENTRANTS, all_versions=True)}
    assert rows["ada@1"].predecessor is None
    before = rows["ada@3"].predecessor
    assert (before.label, before.mu) == ("ada@1", rows["ada@1"].mu)


def test_no_results_make_no_rows():
    assert standings(Results.of([]), ENTRANTS) == []
    assert standings(RESULTS, []) == []


def test_only_close_neighbours_share_an_interval(rng):
    half = sim.round_robin(rng, [32, 25, 25, 18], 150)
    mirrored = replace(half, players=np.array([0, 2, 1, 3])[half.players])
    table = standings(sim.joined(half, mirrored), sim.entrants(4))
    assert [(row.rank_low, row.rank_high) for row in table] == [(1, 1), (2, 3), (2, 3), (4, 4)]
    assert [row.like_next for row in table] == [False, True, False, False]


def test_groups_that_never_met_are_not_told_apart(rng):
    tables = np.vstack([sim.draw_tables(rng, 4, 2000) + offset for offset in (0, 4)])
    table = standings(sim.play(rng, [28, 26, 24, 22] * 2, tables), sim.entrants(8))
    assert all(row.rank_high - row.rank_low == 4 for row in table)


def test_the_interval_holds_the_shown_rank(rng):
    for results in sim.hard_shapes(rng, 60).values():
        for row in standings(results, sim.entrants(60)):
            assert row.rank_low <= row.rank <= row.rank_high


def test_intervals_cover_the_true_rank_and_narrow(rng):
    figures = [sim.rank_coverage(rng, 8, 2, each, 30) for each in (10, 100, 400)]
    coverages, widths = zip(*figures, strict=True)
    assert min(coverages) >= 0.93
    assert widths[0] > widths[1] > widths[2]


@pytest.mark.long
def test_even_erratic_twins_are_seldom_told_apart(rng):
    assert 0 < sim.twins_told_apart(rng, 100, 400, luck=3) <= 0.07


def test_doubt_lies_with_close_and_unplayed_bots(rng):
    results = sim.round_robin(rng, [32, 25, 25, 18], 300)
    best, twin, other_twin, worst, unplayed = doubt(results, [0, 1, 2, 3, 99])
    assert (best, worst, unplayed) == (0, 0, 1)
    assert 0 < twin < 1
    assert 0 < other_twin < 1
    assert doubt(results, [3, 1, 0]) == [0, 0, 0]
    assert doubt(Results.of([]), [1, 2]) == [1, 1]


def test_equal_bots_settle_as_level(rng):
    assert doubt(sim.round_robin(rng, [25] * 4, 10_000), range(4)) == [0] * 4


@pytest.mark.long
def test_following_the_doubt_saves_matches(rng):
    skills = [12, 15, 18, 21, 24, 24.5, 28, 31, 34, 37]
    uniform, guided = (
        sum(len(sim.settle(rng, skills, guided=guided).sizes) for _ in range(3))
        for guided in (False, True)
    )
    assert guided < 0.8 * uniform


def test_standings_survive_the_cache():
    table = standings(RESULTS, ENTRANTS)
    assert load_standings(dump_standings(table)) == table


@pytest.mark.parametrize("dumped", ["", "3", "[3]", '[{"predecessor": null}]', "[{}]"])
def test_a_damaged_cache_is_a_value_error(dumped):
    with pytest.raises(ValueError):
        load_standings(dumped)


def test_csv_defuses_names_but_not_negative_numbers():
    row = replace(standings(RESULTS, ENTRANTS)[0], bot='=SUM(1,"2")\x1b', score=-1.5)
    (cells,) = csv.DictReader(leaderboard_csv([row]).splitlines())
    assert (cells["bot"], cells["score"]) == ('\'=SUM(1,"2")\\x1b', "-1.5")
