import numpy as np
import pytest

from arena.lab.tune.ranges import parse_ranges
from arena.lab.tune.search import Search
from benchmarks import tuning as benchmark


def searched(words, cost, matches, *, noise=1.0, seed=0):
    search = Search(parse_ranges(words.split(), {}), {}, matches, str(seed))
    chance = np.random.default_rng(seed)
    while not search.is_done:
        costs = [cost(**search.params(point)) for point in search.ask()]
        search.tell(costs + noise * chance.normal(size=len(costs)))
    return search


def test_it_finds_each_kind_of_param_and_tells_which_matter():
    def cost(depth, idle, rate, share, style):
        numbers = (depth - 2) ** 2 / 8 + np.log10(rate / 0.01) ** 2 / 3 + 4 * (share - 0.7) ** 2
        return numbers + 0.5 * (style != "safe")

    words = "depth=1:8 idle=0:1 rate=1e-4:10:log share=0:1 style=bold,safe,wild"
    search = searched(words, cost, 4000)
    best = search.params(point := search.best())
    assert (best["depth"], best["style"]) == (2, "safe") and cost(**best) < 0.05
    effects = [search.surface().effect(at, point) for at in range(5)]
    assert [places > 3 * error for places, error in effects] == [True, False, True, True, True]


def test_without_noise_it_closes_in_on_a_narrow_best_and_on_an_end():
    search = searched("x=0:1 y=0:1", lambda x, y: abs(x - 0.123) - y, 800, noise=0)
    assert search.params(search.best()) == pytest.approx({"x": 0.123, "y": 1}, abs=0.01)


def test_noise_alone_does_not_shrink_the_cloud():
    search = searched("x=0:1 y=0:1", lambda x, y: 0, 1920)
    assert search.points[-80:].std(axis=0).min() > 0.1


@pytest.mark.parametrize("seed", range(12))
def test_under_noise_it_closes_in_on_a_peak_that_is_a_small_part_of_the_ranges(seed):
    def cost(x, y):
        return min(3, 60 * ((x - 0.3) ** 2 + (y - 0.6) ** 2))

    search = searched("x=0:1 y=0:1", cost, 2000, seed=seed)
    assert cost(**search.params(search.best())) < 0.03


@pytest.mark.parametrize("words", ["x=0:1", "x=1:2", "x=a,b"])
@pytest.mark.parametrize("matches", [16, 17, 203])
def test_any_budget_is_spent_exactly_even_if_nothing_ever_differs(words, matches):
    search = searched(words, lambda x: 2, matches, noise=0)
    point = search.best()
    assert search.matches == matches and search.ranges[0].holds(search.params(point)["x"])
    assert search.surface().effect(0, point)[0] == 0


@pytest.mark.parametrize("matches", [21, 240, 403, 1000])
def test_a_longer_search_begins_as_a_shorter_one(matches):
    def points(matches):
        return searched("x=0:1 y=a,b", lambda x, y: x + (y == "a"), matches).points

    assert np.array_equal(points(1100)[:matches], points(matches))


def test_the_benchmarks_exact_places_are_those_of_its_game():
    bot, chance = benchmark.Bot.draw(2, 3, "test"), np.random.default_rng(0)
    points = np.array([bot.start, bot.best, [0, 1]])
    played = bot.play(np.tile(points, (40_000, 1, 1)), chance).mean(axis=0)
    assert played == pytest.approx(list(map(bot.mean_place, points)), abs=0.02)


@pytest.mark.long
@pytest.mark.parametrize(
    ("dimensions", "budget", "count", "gains", "points"),
    [(2, 1000, 128, (0.2, 0.016), 32), (8, 4000, 16, (0.2, 0.008), 64)],
)
def test_it_beats_random_search_and_keeps_up_with_spsa(dimensions, budget, count, gains, points):
    """The rivals have the benchmark's settings. With so few bots, a ratio is good to a quarter."""
    bots = [benchmark.Bot.draw(dimensions, number, "test") for number in range(count)]

    def lost(name, setting):
        found = benchmark.METHODS[name][0](bots, budget, np.random.default_rng(0), [setting])
        return np.mean([bot.regret(point) for bot, (point,) in zip(bots, found, strict=True)])

    ours = lost("arena tune", None)
    assert ours < 1.25 * lost("SPSA", gains) and ours < lost("random search", points) / 3


def test_for_a_score_it_climbs_towards_the_mean_and_not_the_usual_match():
    """Each step to the right loses a little in nine matches of ten, and gains on average."""

    def climbed(objective, seed, matches):
        search = Search(parse_ranges(["x=0:1"], {}), {"x": 0.3}, matches, str(seed), objective)
        chance = np.random.default_rng(seed)
        while not search.is_done:
            x = search.ask()[:, 0]
            search.tell(x * np.where(chance.random(len(x)) < 0.1, -30, 1))
        return search

    score, place = (
        np.mean([climbed(objective, seed, 96).points[-16:] for seed in range(12)])
        for objective in ("score", "place")
    )
    assert place < 0.3 < 0.4 < score
    assert np.median([climbed("score", seed, 4000).best() for seed in range(5)]) > 0.7
