import pytest

from arena_protocol import play
from tests.protocol.startups.bots import QUICK, SAMPLES, SEARCH, TRAINED


def wins(bot, rival, rounds, params=None):
    """Single rounds won against three copies of a rival, from each seat in turn."""
    won = 0
    for number in range(rounds):
        bots = [rival] * 3
        bots.insert(number % 4, bot)
        record = play(bots, seed=number, options={"rounds": 1}, params=[params or {}] * 4)
        won += record["seats"][number % 4]["rank"] == 1
    return won


@pytest.mark.parametrize("players, stall_turns", [(3, 0), (7, "auto")])
@pytest.mark.parametrize("bot", SAMPLES.values(), ids=SAMPLES)
def test_a_sample_plays_legally_and_repeats_exactly(bot, players, stall_turns):
    settings = {"options": {"rounds": 1, "stall_turns": stall_turns}, "seed": 1}
    settings["params"] = [{"playouts": 1}] * players
    assert play([bot] * players, **settings) == play([bot] * players, **settings)


@pytest.mark.parametrize("name", ["miser", "collector", "challenger", "card_counter"])
def test_a_sample_beats_random_play(name):
    assert wins(QUICK[name], QUICK["random"], 40) > 15  # Par is 10.


def test_a_little_search_beats_random_play():
    assert wins(SEARCH, QUICK["random"], 8, {"playouts": 30}) > 4


@pytest.mark.parametrize("name", TRAINED)
@pytest.mark.long
def test_a_trained_sample_beats_the_best_quick_one(name):
    assert wins(TRAINED[name], QUICK["card_counter"], 40) > 14  # Par is 10.
