"""Equal results share a rank, and a draw is no win."""

import csv
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from arena_leaderboard.ranking import doubt, standings
from arena_leaderboard.standings import leaderboard_csv
from tests.leaderboard import simulation as sim

OBJECTIVES = pytest.mark.parametrize("objective", ["place", "score"])
PAIRS = list(permutations(range(3), 2))


def ranks(results, bots):
    return [
        (row.rank, row.rank_low, row.rank_high) for row in standings(results, sim.entrants(bots))
    ]


@OBJECTIVES
@pytest.mark.parametrize(("passes", "exact"), [(1, True), (10, False)])
def test_bots_that_only_draw_share_one_rank_for_good(objective, passes, exact):
    results = sim.scored(PAIRS * passes, np.zeros((6 * passes, 2)), exact)
    results = replace(results, objective=objective)
    assert ranks(results, 3) == [(1, 1, 1)] * 3
    assert doubt(results, range(3)) == [0] * 3
    for row in csv.DictReader(leaderboard_csv(standings(results, sim.entrants(3))).splitlines()):
        assert (row["rank"], row["wins"], row["draws"]) == ("1", "0", str(4 * passes))


@OBJECTIVES
def test_more_draws_are_no_better_result(objective):
    results = sim.scored(PAIRS + [(0, 1)] * 50, np.ones((56, 2)))
    assert [rank for rank, *_ in ranks(replace(results, objective=objective), 3)] == [1, 1, 1]


@OBJECTIVES
@pytest.mark.parametrize("seed", range(8))
def test_twins_share_a_rank_whatever_the_order_and_the_numbering(objective, seed):
    rng = np.random.default_rng(seed)
    tables = sim.draw_tables(rng, 7, 25, seats=3)
    scores = rng.normal(size=tables.shape) / 3 + (tables < 2) * 50
    tables = np.vstack([tables, np.array([1, 0, *range(2, 7)])[tables]])
    numbers, order = rng.permutation(7), rng.permutation(50)
    results = sim.scored(numbers[tables][order], np.vstack([scores, scores])[order])
    rows = standings(replace(results, objective=objective), sim.entrants(7))
    assert [row.rank for row in rows] == [1, 1, 3, 4, 5, 6, 7]
    assert [row.id for row in rows if row.tied] == sorted(numbers[:2])
    assert (rows[0].rank_low, rows[0].rank_high) == (rows[1].rank_low, rows[1].rank_high)


@OBJECTIVES
def test_a_tie_by_luck_stays_open_and_an_exact_one_does_not(objective):
    circle = [[1, -1] if (second - first) % 3 == 1 else [-1, 1] for first, second in PAIRS]
    exact = replace(sim.scored(PAIRS, circle, exact=True), objective=objective)
    assert ranks(exact, 3) == [(1, 1, 1)] * 3 and not any(doubt(exact, range(3)))
    lucky = sim.scored(PAIRS * 20, np.vstack([circle, np.negative(circle)] * 10))
    lucky = replace(lucky, objective=objective)
    assert ranks(lucky, 3) == [(1, 1, 3)] * 3 and all(doubt(lucky, range(3)))


def test_a_shared_first_place_is_a_draw_at_any_table():
    results = sim.scored([[0, 1, 2]] * 3, [[5, 5, 1], [9, 2, 2], [4, 4, 4]])
    rows = sorted(standings(results, sim.entrants(3)), key=lambda row: row.id)
    assert [(row.wins, row.draws, row.mean_score) for row in rows] == [
        (1, 2, 6),
        (0, 2, 11 / 3),
        (0, 1, 7 / 3),
    ]
