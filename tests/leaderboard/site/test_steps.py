import json
from functools import cache

import pytest

from arena_leaderboard.games import load_drawing
from arena_leaderboard.site.replay_steps import AFTERWARDS, packed_steps
from arena_leaderboard.watching import audience_for
from arena_protocol import OptionError
from arena_protocol.games import GAME_NAMES
from arena_protocol.games.base import OBSERVER
from arena_protocol.games.startups.scoring import settle
from arena_protocol.record import move_number
from arena_protocol.replay import frames
from tests.leaderboard.records import BRIEF, stand_in_wins
from tests.leaderboard.site import ladders
from tests.protocol.matches import random_match, talkative_record


def unpacked(packed, watcher=OBSERVER, lens="standard"):
    """What assets/json-delta.js does."""

    def changed(old, reference):
        if reference < 0:
            return packed["values"][~reference]
        kind, *pairs = packed["edits"][reference]
        new = [old, [None] * (len(pairs) // 2), {}][kind].copy()
        for key, content in zip(pairs[::2], pairs[1::2], strict=True):
            name = packed["values"][~key]
            new[name] = changed(None if kind else old[name], content)
        return new

    step = None
    track = packed["tracks"][lens][packed["watchers"].index(watcher)]
    return [step := changed(step, reference) for reference in track]


@cache
def match_of(game):
    record = ladders.played(game, 1, options={"years": 6} if game == "fund" else None).replays[0]
    return record, packed_steps(record)


@pytest.mark.parametrize("game", GAME_NAMES)
@pytest.mark.parametrize("seat", [OBSERVER, 2])
def test_every_event_is_told_once_and_in_order(game, seat):
    record, packed = match_of(game)
    audience, drawing = audience_for(record, None), load_drawing(game)
    events = [event for frame in frames(record, seat) for event in frame.events]
    expected = [line for event in events for line in drawing.narrate(event, audience)]
    steps = unpacked(packed, seat)[:-1]
    told = [line for step in steps for line in step["lines"] + step["details"]]
    assert [line for line in told if line != AFTERWARDS] == expected
    assert all(step["lines"] for step in steps)


def test_a_settlement_belongs_to_its_round_and_the_chart_shows_its_points():
    record, packed = match_of("startups")
    for seat in (OBSERVER, 2):
        scenes = [step for step in unpacked(packed, seat) if step["scene"]]
        assert [step["chapter"] for step in scenes] == ["Round 1", "Round 2", "Round 3", "Round 4"]
        for step, played in zip(scenes, record["rounds"], strict=True):
            totals, points = step["standings"].values()
            assert points == played["scores"]
            assert all(totals[each["seat"]] == each["total"] for each in step["scene"]["accounts"])


def test_a_seat_sees_hands_of_the_true_size_but_only_its_own_cards():
    _, packed = match_of("startups")
    everything, own = unpacked(packed), unpacked(packed, 2)
    assert own[0]["table"]["hands"][0] == [None] * 3
    for true, seen in zip(everything, own, strict=True):
        true, seen = true["table"]["hands"], seen["table"]["hands"]
        assert list(map(len, seen)) == list(map(len, true))
        assert seen[2] == true[2]


def test_the_final_report_and_the_chart_of_fund_show_the_recorded_values():
    record, packed = match_of("fund")
    ending, scores = unpacked(packed, lens="pro")[-1], record["rounds"][0]["scores"]
    assert {fund["seat"]: fund["value"] for fund in ending["report"]["funds"]} == dict(
        enumerate(scores)
    )
    assert list(ending["standings"].values()) == [scores]


@pytest.mark.parametrize("game", GAME_NAMES)
def test_after_a_fault_only_the_stand_in_moves(game):
    record = stand_in_wins(game)
    fault, packed = record["seats"][1]["fault"], packed_steps(record)
    number = move_number(record, fault["round"], fault["move"])
    for seat in (OBSERVER, 0):
        for step in unpacked(packed, seat):
            shown = {**step, "table": step["scene"] or step["table"]}
            text = json.dumps({**shown, "faults": [], "asides": []})
            stood_in = step["move"] >= number
            assert step["stand_ins"] == [1] * stood_in
            assert text.count("stand-in for bot1@1") == text.count("bot1@1") * stood_in
    (winner,) = (seat["bot"] for seat in record["seats"] if seat["rank"] == 1)
    assert packed["result"]["winners"] == f"{winner}@1 won."


def test_nobody_wins_if_every_bot_has_a_fault():
    record = random_match("startups", 3, faults={0: 0, 1: 1, 2: 5}).record
    assert packed_steps(record)["result"]["winners"].startswith("Nobody won")


@pytest.mark.parametrize("game", GAME_NAMES)
def test_one_seat_alone_has_its_own_steps_and_nobody_elses_words(game):
    record = talkative_record(game, 3, 0, BRIEF[game], faults={1: 9, 2: 4})
    whole, alone = packed_steps(record), packed_steps(record, 1)
    assert [len(tracks) for tracks in alone["tracks"].values()] == [1] * len(whole["tracks"])
    assert unpacked(alone, 1) == unpacked(whole, 1)
    for packed, seats in ((alone, "1"), (whole, "012")):
        private = {value for value in packed["values"] if " of seat " in str(value)}
        assert private == {
            f"{kind} of seat {seat}"
            for seat in seats
            for kind in ["note", "log", *["cause"] * (seat != "0")]
        }
    with pytest.raises(OptionError, match="seats 0 to 2, not 3"):
        packed_steps(record, 3)


def test_a_seats_table_and_chart_use_only_the_cards_that_it_knew():
    record = random_match("startups").record
    steps = unpacked(packed_steps(record, 2), 2)
    for step, frame in zip(steps[:-2], frames(record, 2), strict=False):
        view, table = frame.view, step["table"]
        known = [view["hand"] if seat == 2 else view["known"][seat] for seat in range(4)]
        assert [list(filter(None, hand)) for hand in table["hands"]] == known
        assert table["removed"] == [None] * 5
        if view["phase"] == "take":
            shares = [
                [held + hand.count(company) for company, held in portfolio.items()]
                for portfolio, hand in zip(view["portfolios"], known, strict=True)
            ]
            assert list(step["standings"].values()) == [settle(view["coins"], shares, "chips")[0]]
