import pytest

from arena_leaderboard.games import load_drawing
from arena_leaderboard.site.replay_steps import steps
from arena_leaderboard.terminal.audience import audience_for
from arena_protocol.games.base import OBSERVER
from arena_protocol.replay import frames
from tests.leaderboard.site import ladders


def told(record, seat, lens=None):
    return list(steps(record, frames(record, seat), audience_for(record, lens)))


@pytest.fixture(scope="module")
def records():
    return {game: ladders.played(game, 1).replays[0] for game in ladders.SAMPLES}


@pytest.mark.parametrize("game", ladders.SAMPLES)
@pytest.mark.parametrize("seat", [OBSERVER, 2])
def test_every_event_is_told_once_and_in_order(records, game, seat):
    record = records[game]
    audience, drawing = audience_for(record, None), load_drawing(game)
    events = [event for frame in frames(record, seat) for event in frame.events]
    expected = [line for event in events for line in drawing.narrate(event, audience)]
    assert [line for step in told(record, seat)[:-1] for line in step["lines"]] == expected


def test_a_settlement_belongs_to_its_round_and_shows_the_recorded_points(records):
    record = records["startups"]
    scenes = [step for step in told(record, OBSERVER) if step["scene"]]
    assert [step["chapter"] for step in scenes] == ["Round 1", "Round 2", "Round 3", "Round 4"]
    for step, played in zip(scenes, record["rounds"], strict=True):
        accounts = step["scene"]["accounts"]
        assert [each["points"] for each in accounts] == [
            played["scores"][seat] for seat in played["order"]
        ]
        for account in accounts:
            payers = [pair for each in step["scene"]["companies"] for pair in each["payers"]]
            assert -account["paid"] == sum(paid for seat, paid in payers if seat == account["seat"])


def test_a_seat_sees_hands_of_the_true_size_but_only_its_own_cards(records):
    everything, own = told(records["startups"], OBSERVER), told(records["startups"], 2)
    assert own[0]["table"]["hands"][0] == [None] * 3
    for true, seen in zip(everything, own, strict=True):
        true, seen = true["table"]["hands"], seen["table"]["hands"]
        assert list(map(len, seen)) == list(map(len, true))
        assert seen[2] == true[2]


def test_the_final_report_of_fund_shows_the_recorded_values(records):
    record = records["fund"]
    funds = told(record, OBSERVER, "pro")[-1]["report"]["funds"]
    assert {fund["seat"]: fund["value"] for fund in funds} == dict(
        enumerate(record["rounds"][0]["scores"])
    )
