import math

import numpy as np
import pytest

from arena_leaderboard.sequential import DEFAULT_BUDGET, MIN_BLOCKS, SequentialTest
from tests.leaderboard import simulation as sim


def runs(count, gain, **settings):
    rng = np.random.default_rng(0)
    return [
        sim.compare(sim.block_samples(rng, gain, DEFAULT_BUDGET), **settings) for _ in range(count)
    ]


def test_equal_bots_are_seldom_told_apart():
    verdicts = [run.verdict for run in runs(100, 0)]
    assert verdicts.count("better") + verdicts.count("worse") <= 5
    assert verdicts.count("same") > 70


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
    assert MIN_BLOCKS <= comparison.samples < 150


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
