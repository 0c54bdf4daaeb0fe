"""A match that is listed once, for its copies, among pairs that use chance."""

from dataclasses import replace

import numpy as np
import pytest

from arena_leaderboard.ranking import Strengths, doubt, standings
from arena_leaderboard.results import Results
from tests.leaderboard import simulation as sim

A, B, RANDOM = 0, 1, 2


def won(winner, loser, times):
    """So often from each seat."""
    seats = [(winner, 1, False), (loser, 2, False)]
    return [seats, seats[::-1]] * times


def with_chance(passes):
    """B does a little better than A against the random bot."""
    tenth = passes // 10
    series = (A, RANDOM, 7 * tenth), (RANDOM, A, 3 * tenth), (B, RANDOM, 8 * tenth)
    return [match for each in (*series, (RANDOM, B, 2 * tenth)) for match in won(*each)]


def copied(passes, times=15, exact=True):
    """A always beats B, in the same way."""
    results = Results.of(won(A, B, 1) + with_chance(passes))
    first = np.arange(len(results.sizes)) < 2
    return replace(results, exact=first & exact, times=np.where(first, times, 1))


def test_a_pair_without_chance_weighs_as_if_its_copies_had_been_played():
    in_full = standings(Results.of(won(A, B, 100) + with_chance(100)), sim.entrants(3))
    rows = standings(copied(100), sim.entrants(3))
    assert [row.id for row in rows] == [A, B, RANDOM]
    assert [row.score for row in rows] == pytest.approx([row.score for row in in_full])
    # Which is not what one match for each seating would give.
    assert standings(copied(100, 1, False), sim.entrants(3))[0].id == B


def test_but_it_tells_nobody_apart_and_does_not_keep_them_playing():
    for passes in (100, 1000):
        rows = standings(copied(passes), sim.entrants(3))
        assert rows[0].like_next and rows[0].rank_high > 1
    assert doubt(copied(1000), [A, B])[0] == 0


def test_the_number_of_copies_changes_nothing():
    few, many = (Strengths(copied(50, times), [A, B, RANDOM]) for times in (15, 5000))
    assert np.array_equal(few.gaps([A, B, RANDOM]), many.gaps([A, B, RANDOM]))


def test_a_few_repeats_get_no_more_weight_than_they_had():
    plain = standings(Results.of(won(A, B, 3) + with_chance(100)), sim.entrants(3))
    rows = standings(copied(100, 3, exact=False), sim.entrants(3))
    assert [row.mu for row in rows] == pytest.approx([row.mu for row in plain])
