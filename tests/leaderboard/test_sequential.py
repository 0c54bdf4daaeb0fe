import math

import numpy as np
import pytest

from arena_leaderboard.sequential import MIN_DEALS, Baseline, ScoreTest, SequentialTest
from tests.leaderboard import simulation as sim


def runs(count, gain, **settings):
    rng = np.random.default_rng(0)
    return [sim.compare(sim.deal_samples(rng, gain, 6000), **settings) for _ in range(count)]


def told_apart(runs):
    return np.mean([run.verdict in ("better", "worse") for run in runs])


def test_equal_bots_are_seldom_told_apart():
    equal = runs(40, 0)
    assert told_apart(equal) <= 0.05
    assert [run.verdict for run in equal].count("same") > 30


def test_strength_that_depends_on_the_table_needs_a_new_table_for_each_deal():
    rng = np.random.default_rng(0)
    fresh, shared = (
        told_apart(sim.compare(sim.uneven_samples(rng, 200, deals)) for _ in range(count))
        for deals, count in ((1, 100), (10, 30))
    )
    assert fresh <= 0.05 < shared


def test_the_interval_holds_the_truth_at_every_look():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(30):
        test, held = SequentialTest(4, margin=0), True
        for sample in sim.deal_samples(rng, 0.2, 40, alike=0.5).tolist():
            test.add(sample)
            held &= test.interval[0] <= 0.2 <= test.interval[1]
        missed += not held
        assert test.interval[1] - test.interval[0] < 2
    assert missed <= 1


@pytest.mark.parametrize(("gain", "alike", "most"), [(0, 1, 135), (0.15, 0.8, 240), (0.6, 0, 85)])
def test_few_deals_are_needed(gain, alike, most):
    rng = np.random.default_rng(0)
    played = [sim.compare(sim.deal_samples(rng, gain, 1000, alike)).samples for _ in range(60)]
    assert np.mean(played) < most


def test_a_copy_of_old_takes_luck_away_and_adds_no_bias():
    rng, baseline = np.random.default_rng(0), Baseline(4)
    new = rng.integers(1, 5, 5000)
    old, copy = rng.permuted(np.tile([1, 2, 3, 4], (5000, 1)), axis=1).T[:2]
    places = zip(new.tolist(), old.tolist(), copy[:, None].tolist(), strict=True)
    blended = np.array([baseline.place(*each) for each in places])
    assert blended.mean() == pytest.approx(2.5, abs=0.03)
    assert np.var(blended - new) < 0.7 * np.var(old - new)


def test_a_blend_does_not_look_at_its_own_deal_and_keeps_a_perfect_pairing():
    assert [Baseline(4).place(new, 1, [4]) for new in (1, 4)] == [1, 1]
    baseline = Baseline(4)
    assert all(baseline.place(old, old, [5 - old]) == old for old in [1, 2, 3, 4] * 20)


def test_a_small_gain_is_found():
    assert [run.verdict for run in runs(50, 0.15)].count("better") >= 45


def test_rare_heavy_losses_do_not_pass_for_a_gain():
    rng = np.random.default_rng(0)
    even = [rng.choice([0.25, -3], 150, p=[12 / 13, 1 / 13]) for _ in range(200)]
    assert [sim.compare(samples).verdict for samples in even].count("better") <= 10


def test_the_interval_agrees_with_the_verdict():
    seen = set()
    for run in runs(5, 0.3) + runs(5, -0.3) + runs(5, 0) + runs(5, 0, budget=40):
        low, high = run.interval
        assert low <= run.difference <= high
        assert (low > 0) == (run.verdict == "better")
        assert (high < 0) == (run.verdict == "worse")
        assert (-run.margin < low < 0 < high < run.margin) == (run.verdict == "same")
        seen.add(run.verdict)
    assert seen == {"better", "worse", "same", "undecided"}


@pytest.mark.parametrize(("sample", "verdict"), [(3, "better"), (-3, "worse"), (0, "same")])
def test_constant_samples_give_a_finite_and_unhurried_verdict(sample, verdict):
    comparison = SequentialTest(4)
    assert (comparison.difference, comparison.interval) == (0, (-3, 3))
    while comparison.verdict is None:
        comparison.add(sample)
        assert all(map(math.isfinite, comparison.interval))
    assert (comparison.verdict, comparison.difference) == (verdict, sample)
    assert MIN_DEALS <= comparison.samples < 150


def test_the_budget_ends_it_and_later_samples_are_ignored():
    comparison = SequentialTest(4, budget=1)
    for _ in range(30):
        comparison.add(3)
    assert (comparison.verdict, comparison.samples) == ("undecided", 1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [((1,), "seats"), ((4, -1), "margin"), ((4, math.nan), "margin"), ((4, 0.1, 0), "budget")],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        SequentialTest(*settings)


@pytest.mark.parametrize("sample", [3.25, math.nan])
def test_an_impossible_sample_is_refused(sample):
    with pytest.raises(ValueError, match="cannot differ"):
        SequentialTest(4).add(sample)


@pytest.mark.parametrize("margin", [0.05, 0.5, 0.9])
def test_a_narrow_reach_works_with_any_margin(margin):
    run = sim.compare(np.zeros(100), 2, margin=margin, reach=0.5)
    assert run.verdict == "same" and -margin < run.interval[0] < 0 < run.interval[1] < margin


def rare_losses(rng, odds, deals):
    return rng.choice([1, 1 - odds], deals, p=[1 - 1 / odds, 1 / odds])


def scored(new, old=0, **settings):
    test = ScoreTest(2, budget=len(new), **settings)
    for one, other in np.broadcast(new, old):
        test.note(one, other)
        test.add(one - other)
        if test.verdict:
            break
    return test


@pytest.mark.parametrize(("odds", "lowest"), [(15, None), (80, -79)])
def test_small_wins_that_a_rare_loss_takes_back_are_no_gain_in_score(odds, lowest):
    rng = np.random.default_rng(0)
    tests = [scored(rare_losses(rng, odds, 250), lowest=lowest) for _ in range(40)]
    assert told_apart(tests) <= 0.05
    assert np.mean([test.interval[0] < 0 < test.interval[1] for test in tests]) >= 0.95


def test_a_gain_in_score_is_found_alike_in_any_unit():
    new, old = np.random.default_rng(0).standard_t(3, (2, 2000))
    small, large = (scored(unit * (new + 1), unit * old) for unit in (0.001, 1000))
    assert (small.verdict, large.verdict) == ("better", "better")
    assert small.samples == large.samples < 400
    assert large.interval[0] < 1000 < large.interval[1]
    assert large.margin == pytest.approx(180, rel=0.3)


def test_equal_scores_are_the_same_within_the_margin():
    scores = np.random.default_rng(0).normal(0, 50, 1000)
    test = scored(scores, scores, margin=20)
    assert (test.verdict, test.margin) == ("same", 20) and test.samples < 150


def test_the_deals_to_come_are_about_those_that_it_then_takes():
    rng, outcomes = np.random.default_rng(3), []
    for gain in [0, 0.1, 0.2, 0.3] * 10:
        samples = sim.deal_samples(rng, gain, 6000, 0.8)
        if (first := sim.compare(samples, budget=80)).verdict == "undecided":
            outcomes.append((*first.deals_to_come(0.5, 0.9), sim.compare(samples).samples - 80))
    likely, enough, took = np.array(outcomes).T
    assert 0.3 < np.mean(took <= likely) < 0.7 and np.mean(took <= enough) > 0.75
    assert np.median(enough) < 6 * np.median(took)


def test_no_number_of_copies_is_advised():
    test = SequentialTest(4, budget=20)
    for deal in range(20):
        test.add(1, is_copy=deal > 1)
    assert test.deals_to_come(0.5, 0.9) == [None, None]
