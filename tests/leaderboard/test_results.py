"""The end of a replay says why the match was won."""

import re

import pytest

from arena_leaderboard.games import Audience, load_drawing
from arena_leaderboard.games.outline import outline
from arena_leaderboard.site.replay_steps import packed_steps
from arena_leaderboard.terminal.replay import Story
from arena_leaderboard.watching import audience_for
from arena_protocol import play
from arena_protocol.games import OBSERVER
from arena_protocol.replay import frames
from tests.leaderboard.games.test_fund import render
from tests.plugged import plug_in
from tests.protocol.fund.bots import BOTS


def test_a_plug_ins_scores_are_shown_but_not_to_a_seat(monkeypatch):
    plug_in(monkeypatch)
    bots = [lambda turn: turn.legal[1], lambda turn: turn.legal[2]]
    record = play(bots, game="faulty", options={"bug": "none"})
    watched, seated = (Story(record, seat, audience_for(record, None)) for seat in (OBSERVER, 0))
    assert [line.split()[-1] for line in render(watched.ranks()).splitlines()[1:]] == [
        "Score",
        "6",
        "3",
    ]
    assert packed_steps(record)["result"]["scores"] == ["3", "6"]
    assert "Score" not in render(seated.ranks()) and not packed_steps(record, 0)["result"]["scores"]


@pytest.mark.parametrize("seed", range(4))
def test_funds_summary_accounts_for_every_dollar(seed):
    bots = [BOTS[name] for name in ("mixed", "buyout", "venture")]
    record = play(bots, game="fund", seed=seed, options={"preset": "classic"})
    played = frames(record)
    events = [event for frame in played for event in frame.events]
    lines = load_drawing("fund").summary(events, played[-1].view, Audience("012", "standard"))
    assert [int(line[0]) for line in lines] == record["rounds"][0]["order"]
    assert not any(event["kind"] == "accept" for event in events)
    fees = sum(event["fee"] for event in events if event["kind"] == "accounts")
    for line in lines:
        seat = int(line[0])
        own = [event for event in events if event.get("seat") == seat]
        rest = sum(event["cash"] for event in own if event["kind"] == "news") - fees
        rest -= sum(event["paid"] for event in own if event["kind"] == "paperwork")
        parts = re.findall(r"(?:startups|shops|trades) ([-+]?)\$([\d.,]+)M", line)
        amounts = [float(sign + digits.replace(",", "")) for sign, digits in parts]
        assert amounts[2] == rest and sum(amounts) == record["rounds"][0]["scores"][seat] - 100
        rolls = [roll for event in events if event["kind"] == "growth" for roll in event["rolls"]]
        largest = max(roll["per_share"] * roll["shares"][seat] for roll in rolls)
        assert (f"Largest payout: ${largest:,}M" in line) == bool(largest)


@pytest.mark.parametrize(
    ("view", "shown"),
    [
        ({"played": [["♠", 3], ["é", 11]]}, "(♠, 3), (é, 11)"),
        ({"tiles": [[1, 2], [6, 6], [0, 3]]}, "(1, 2), (6, 6), (0, 3)"),
        ({"pile": [["red", 7, 1], ["blue", 2, 0]]}, "(red, 7, 1), (blue, 2, 0)"),
        ({"hands": [[["A", "♠"]], [["K", "♥"]]]}, {"fields": [["0", "(A, ♠)"], ["1", "(K, ♥)"]]}),
        ({"hand": [[1, 2, 3], [4, 5, 6]]}, {"fields": [["0", "1, 2, 3"], ["1", "4, 5, 6"]]}),
        ({"grid": [["x", "."], [".", "o"]]}, {"board": [["x", ""], ["", "o"]], "tinted": True}),
        ({"sea": [[".", ".", 1]] * 2}, {"board": [["", "", "1"]] * 2, "tinted": True}),
    ],
)
def test_cards_and_pairs_are_no_board(view, shown):
    assert outline(view) == {"fields": [[*view, shown]]}
