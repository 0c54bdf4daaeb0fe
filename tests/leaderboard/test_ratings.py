import subprocess
import sys
import tracemalloc
import weakref
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
import trueskill

from arena_leaderboard.ranking import Strengths, current_ids, standings
from arena_leaderboard.ratings import converged, covariance
from arena_leaderboard.ratings.cholesky import inverse, sandwich
from arena_leaderboard.ratings.converged import MAX_PASSES, fit
from arena_leaderboard.results import Results, distinct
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
    monkeypatch.setattr(converged, "FEW_PLAYERS", 0)  # As on a ladder of many versions.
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
def test_the_inverse_and_the_sandwich_are_numpys(size):
    root, middle = np.random.default_rng(0).normal(size=(2, size, size))
    whole, middle = root @ root.T + np.eye(size), middle + middle.T
    sides = inverse(np.tril(whole))
    assert np.allclose(sides, np.linalg.inv(whole))
    assert np.allclose(sandwich(np.tril(middle), sides), sides @ middle @ sides)


def test_the_gaps_of_a_few_are_those_among_all():
    fitted, few = fit(SHAPES["60 bots"]), [41, 3, 17]
    for part, whole in zip(fitted.gaps(few), fitted.gaps(range(60)), strict=True):
        assert np.allclose(part, whole[np.ix_(few, few)])


@cache
def ladder(name):
    """Results of several hundred versions, and their entrants."""
    rng = np.random.default_rng(0)
    if name == "random meetings":
        return sim.random_meetings(rng, 500, 60, 2500)
    results, entrants = sim.ladder_history(rng, 50, 10, 4000, 2 if name == "duels" else 4)
    if name == "ties and copies":
        times = np.where(rng.random(len(results.sizes)) < 0.2, 3, 1)
        results = replace(results, ranks=results.ranks.clip(max=3), times=times)
    if name == "two that never meet":
        results = sim.joined(results, replace(results, players=results.players + 500))
        entrants += [replace(each, id=each.id + 500, name=f"{each.name}b") for each in entrants]
    return results, entrants


LADDERS = ["history", "duels", "ties and copies", "two that never meet", "random meetings"]


def dense_errors(fitted, ids):
    """By the definition, with a row and a column for every version."""
    curvature, scatter = np.array([np.eye(len(fitted.players)) * PACKAGE.sigma**-2] * 2)
    for batch in fitted._links.played:
        seats, slopes = combinations(range(len(batch.players)), 2), batch.slopes(fitted.mu)
        for (first, second), coupling in zip(seats, batch.couplings(), strict=True):
            one, other = batch.players[[first, second]]
            for matrix, link in (curvature, coupling), (scatter, -slopes[first] * slopes[second]):
                for cell in (one, one), (other, other):
                    np.add.at(matrix, cell, link * batch.repeats)
                for cell in (one, other), (other, one):
                    np.add.at(matrix, cell, -link * batch.repeats)
    model, at = np.linalg.inv(curvature), np.searchsorted(fitted.players, ids)
    both = model[np.ix_(at, at)], model[at] @ scatter @ model[at].T
    return np.sqrt(np.maximum(*(np.diag(x) + np.diag(x)[:, None] - 2 * x for x in both)).clip(0))


@pytest.mark.parametrize("name", LADDERS)
def test_many_versions_get_the_ratings_of_exact_passes(name, monkeypatch):
    results, entrants = ladder(name)
    sparse, rows = fit(results), standings(results, entrants)
    monkeypatch.setattr(converged, "FEW_PLAYERS", 1000)
    exact = fit(results)
    assert np.allclose([sparse.mu, sparse.sigma], [exact.mu, exact.sigma], rtol=0, atol=1e-5)
    assert sparse.passes < exact.passes
    assert places(rows) == places(standings(results, entrants))


def places(rows):
    return [(row.id, row.rank, row.rank_low, row.rank_high, row.like_next) for row in rows]


@pytest.mark.parametrize("widest", [1000, -1000], ids=["eliminated", "by columns"])
@pytest.mark.parametrize("name", LADDERS)
def test_the_errors_of_those_shown_are_those_of_the_dense_inverse(name, widest, monkeypatch):
    monkeypatch.setattr(covariance, "_WIDEST", widest)
    results, entrants = ladder(name)
    fitted = fit(results)
    for ids in current_ids(entrants)[::-1], [499, 0, 250], []:
        error = fitted.gaps(ids, luck_only=True)[1]
        assert np.allclose(error, dense_errors(fitted, ids), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("most", [1, 50, 10**9, 2**62])
@pytest.mark.parametrize("count", [0, 1, 64, 300])
def test_distinct_numbers_are_those_of_numpy(most, count):
    rng = np.random.default_rng(0)
    numbers = rng.choice(rng.integers(most, size=40), count)
    for own, right in zip(distinct(numbers), np.unique(numbers, return_inverse=True), strict=True):
        assert np.array_equal(own, right)


def test_a_short_history_is_always_fitted_from_the_start():
    cold, warm = fit(SHAPES["5 bots"]), fit(SHAPES["5 bots"], fit(SHAPES["60 bots"]))
    assert np.array_equal([warm.mu, warm.sigma], [cold.mu, cold.sigma]) and not warm.is_rough


@pytest.mark.parametrize("name", LADDERS)
def test_a_long_history_goes_on_in_few_passes_and_does_not_drift(name, monkeypatch):
    monkeypatch.setattr(converged, "MANY_MATCHES", 1000)
    results, entrants = ladder(name)
    number, warm = np.arange(len(results.sizes)), None
    for left in 200, 100, 40, 16, 8, 0:
        warm = fit(results.only(number < len(number) - left), warm)
    cold, ids = fit(results), current_ids(entrants)
    assert warm.is_rough and not cold.is_rough and 2 * warm.passes <= cold.passes
    assert np.allclose([warm.mu, warm.sigma], [cold.mu, cold.sigma], rtol=0, atol=0.003)
    assert np.allclose(warm.gaps(ids)[1], cold.gaps(ids)[1], rtol=0.001, atol=0)


@pytest.mark.parametrize("name", LADDERS)
def test_rough_expected_scores_are_near_the_exact_ones(name, monkeypatch):
    monkeypatch.setattr(converged, "MANY_MATCHES", 1000)
    results, entrants = ladder(name)
    scores, ids = np.random.default_rng(0).normal(-results.ranks), current_ids(entrants)
    exact = Strengths(replace(results, objective="score", scores=scores), ids)
    rough = Strengths(exact.results, ids, exact)
    assert rough.is_rough and not exact.is_rough
    (gap, error), (right_gap, right_error) = rough.gaps(ids), exact.gaps(ids)
    assert (abs(gap - right_gap) <= 0.01 * right_error).all()
    assert np.allclose(error, right_error, rtol=0.01, atol=0)


def test_rough_errors_hold_beside_a_version_with_very_many_matches():
    results, entrants = ladder("history")
    results = sim.joined(Results.of([match(1, 2), match(2, 1)] * 20_000), results)
    cold, ids = fit(results), current_ids(entrants)
    assert np.allclose(replace(cold, is_rough=True).gaps(ids), cold.gaps(ids), rtol=0.001, atol=0)


@pytest.fixture
def going_on_exactly(monkeypatch):
    monkeypatch.setattr(converged, "MANY_MATCHES", 0)
    monkeypatch.setattr(converged, "ROUGH_TOLERANCE", converged.TOLERANCE)


@pytest.mark.parametrize("name", LADDERS)
def test_earlier_ratings_lead_to_the_same_point(name, going_on_exactly):
    results, entrants = ladder(name)
    field, number = current_ids(entrants), np.arange(len(results.sizes))
    cold = Strengths(results, field)
    upside_down = replace(results, ranks=5 - results.ranks)
    for before in results.only(number < len(number) - 8), results.only(number < 50), upside_down:
        earlier = Strengths(before, field)
        forgotten = weakref.ref(earlier.ratings)
        warm = Strengths(results, field, earlier)
        del earlier
        for figure in "mu", "sigma":
            both = getattr(warm.ratings, figure), getattr(cold.ratings, figure)
            assert np.allclose(*both, rtol=0, atol=1e-5)
        rows = (each.standings(entrants, all_versions=False) for each in (warm, cold))
        assert places(next(rows)) == places(next(rows))
        assert forgotten() is None


@pytest.mark.parametrize("shape", ["one always wins", "two always fault", "no luck at all"])
def test_hard_ladders_end_at_one_point_from_any_start(shape, going_on_exactly):
    cold, warm = fit(SHAPES[shape]), fit(SHAPES[shape], fit(SHAPES["60 bots"]))
    assert np.allclose([warm.mu, warm.sigma], [cold.mu, cold.sigma], rtol=0, atol=1e-5)


@pytest.mark.parametrize("meetings", [sim.ladder_history, sim.random_meetings])
def test_no_square_of_all_versions_is_held(meetings):
    sizes = (40, 100) if meetings is sim.ladder_history else (4000, 40)
    results, entrants = meetings(np.random.default_rng(0), *sizes, 8000, 2)
    tracemalloc.start()
    try:
        standings(results, entrants)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4000**2 * 8 / 4
