import subprocess
import sys

import numpy as np
import pytest
import trueskill

from arena_leaderboard.ratings import converged
from arena_leaderboard.ratings.cholesky import Cholesky, sandwich
from arena_leaderboard.ratings.converged import MAX_PASSES, fit
from arena_leaderboard.results import Results
from tests.leaderboard import simulation as sim

PACKAGE = trueskill.TrueSkill(tau=0)
SHAPES = sim.hard_shapes(np.random.default_rng(0), 1000)


def match(*ranks):
    return [(player, rank, False) for player, rank in enumerate(ranks)]


def by_package(ranks):
    rated = PACKAGE.rate([(PACKAGE.create_rating(),) for _ in ranks], ranks=ranks)
    return np.array([(rating.mu, rating.sigma) for (rating,) in rated])


def ratings(rater, count):
    return np.array([rater.rating(player) for player in range(count)])


@pytest.mark.parametrize("seats", [*range(2, 8), 9, 16])
def test_one_match_is_rated_as_the_package_rates_it(seats):
    ranks = (np.random.default_rng(seats).permutation(seats) + 1).tolist()
    fitted = fit(Results.of([match(*ranks)]))
    assert ratings(fitted, seats) == pytest.approx(by_package(ranks), abs=1e-5)


def settled_by_package(matches, sweeps=50):
    # Gaussians as precision and precision times mean.
    skills = np.tile([PACKAGE.sigma**-2, PACKAGE.mu * PACKAGE.sigma**-2], (5, 1))
    messages = np.zeros((len(matches), len(matches[0]), 2))
    for _ in range(sweeps):
        for seats, message in zip(matches, messages, strict=True):
            players, ranks, _ = map(list, zip(*seats, strict=True))
            cavity = skills[players] - message
            teams = [(PACKAGE.create_rating(tau / pi, pi**-0.5),) for pi, tau in cavity]
            skills[players] = [(new.pi, new.tau) for (new,) in PACKAGE.rate(teams, ranks=ranks)]
            message[:] = skills[players] - cavity
    return np.column_stack([skills[:, 1] / skills[:, 0], skills[:, 0] ** -0.5])


def test_the_fit_is_where_plain_propagation_with_the_package_settles():
    matches = sim.matches_of(sim.round_robin(np.random.default_rng(0), [20, 23, 25, 27, 30], 6))
    fitted = fit(Results.of(matches))
    assert ratings(fitted, 5) == pytest.approx(settled_by_package(matches), abs=1e-4)


def test_draws_are_rated_much_as_the_package_rates_them():
    results = sim.two_seats(np.random.default_rng(0), [19, 23, 25, 27, 31], 1, draws=0.6)
    matches = sim.matches_of(results)
    # The fit gives drawn seats one performance, where the package allows them a small margin.
    assert ratings(fit(results), 5) == pytest.approx(settled_by_package(matches), abs=0.03)


def test_draws_and_a_first_seats_edge_leave_ranks_and_intervals_sound():
    figures = sim.two_seat_figures(np.random.default_rng(0), 25, draws=0.6, edge=4)
    covered, width, twins_apart, wrong, wrong_by_points = figures
    assert covered >= 0.95 and width < 3.5 and twins_apart <= 0.05
    assert wrong <= wrong_by_points + 0.02


def test_one_win_each_is_level():
    fitted = fit(Results.of([match(1, 2), match(2, 1)]))
    assert fitted.rating(0) == fitted.rating(1)


@pytest.mark.parametrize("ranks", [(1, 2, 2, 2, 5), (4, 1, 1, 1), (1, 2, 2, 2)])
def test_tied_seats_are_treated_alike_and_much_as_the_package_treats_them(ranks):
    fitted = fit(Results.of([match(*ranks)]))
    assert fitted.rating(1) == fitted.rating(2) == fitted.rating(3)
    assert ratings(fitted, len(ranks)) == pytest.approx(by_package(ranks), abs=0.05)


@pytest.mark.parametrize("shape", ["2 to 7 seats", "two always fault"])
def test_shuffling_matches_and_seats_changes_no_bit(shape):
    rng = np.random.default_rng(0)
    matches = sim.matches_of(SHAPES[shape])
    for listed in (matches, *matches):
        rng.shuffle(listed)
    first, second = fit(SHAPES[shape]), fit(Results.of(matches))
    assert np.array_equal([first.mu, first.sigma], [second.mu, second.sigma])
    assert np.array_equal(first.gaps(first.players), second.gaps(second.players))


@pytest.mark.parametrize("shape", SHAPES)
def test_hard_ladders_converge_with_no_drift_also_on_an_earlier_curvature(shape, monkeypatch):
    fitted = fit(SHAPES[shape])
    assert fitted.passes < 50
    assert fitted.mu.mean() == pytest.approx(25, abs=1e-6)
    assert ((fitted.sigma > 0) & (fitted.sigma < PACKAGE.sigma)).all()
    monkeypatch.setattr(converged, "BAND", 0)  # As on a ladder of many versions.
    quick = fit(SHAPES[shape])
    assert quick.passes < 60
    assert np.allclose([quick.mu, quick.sigma], [fitted.mu, fitted.sigma], rtol=0, atol=1e-5)
    assert np.allclose(quick.gaps(quick.players), fitted.gaps(fitted.players), rtol=0, atol=1e-4)


@pytest.mark.parametrize("seats", [2, 4, 7, 16])
def test_always_winning_or_losing_is_finite(seats):
    fitted = fit(Results.of([match(*range(1, seats + 1))] * 20_000))
    assert fitted.passes < MAX_PASSES
    assert (np.diff(fitted.mu) < 0).all()
    assert np.isfinite([fitted.mu, fitted.sigma]).all()


def test_nothing_but_ties_leaves_everyone_level():
    assert fit(Results.of([match(1, 1, 1)] * 50)).mu.tolist() == [25, 25, 25]


def test_the_unplayed_have_the_prior():
    for rater in (fit(Results.of([])), fit(Results.of([match(1, 2)]))):
        assert rater.rating(9) == pytest.approx((25, 25 / 3))


def test_a_cached_leaderboard_loads_no_numpy():
    script = (
        "import sys, arena_leaderboard.terminal.leaderboard\n"
        "assert 'trueskill' not in sys.modules\n"
        "import arena_leaderboard.ratings\n"
        "assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("size", [1, 128, 300])
def test_the_factor_solves_as_numpy_does(size):
    rng = np.random.default_rng(0)
    root, given = rng.normal(size=(size, size)), rng.normal(size=size)
    whole = root @ root.T + np.eye(size)
    factor, inverse = Cholesky(np.tril(whole)), np.linalg.inv(whole)
    assert np.allclose(factor.solve(given), inverse @ given)
    for columns in (np.arange(size), np.arange(0, size, 7), np.arange(0)):
        assert np.allclose(factor.inverse(columns), inverse[:, columns])
        assert np.allclose(
            sandwich(np.tril(whole), inverse[:, columns]), inverse[np.ix_(columns, columns)]
        )


def test_the_gaps_of_a_few_are_those_among_all():
    fitted, few = fit(SHAPES["60 bots"]), [41, 3, 17]
    for part, whole in zip(fitted.gaps(few), fitted.gaps(range(60)), strict=True):
        assert np.allclose(part, whole[np.ix_(few, few)])
