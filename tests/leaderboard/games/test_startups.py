import io
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_protocol.games.base import OBSERVER
from arena_protocol.replay import frames
from tests.protocol.matches import random_match
from tests.protocol.startups.positions import play, position

DRAWING = load_drawing("startups")
TRIO = Audience(["ann", "[red]bo", "cy"], "standard")
SEATS = """
    4   hhe  Hho
    12  oob  Oo
    7   gee  -
"""


def drawn(picture, encoding="utf-8", **settings):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    Console(file=stream, width=80, **settings).print(picture)
    return [line.rstrip() for line in stream.buffer.getvalue().decode().splitlines()]


def test_the_table_as_a_seat_sees_it():
    state = position(SEATS, market="b0 h1 e6 g0", deck="g" * 12)
    play(state, "take 0, invest b, take 2, invest o")
    assert drawn(DRAWING.table(state.view(0), TRIO), "ascii") == [
        "Round 1 | cy to take a card",
        "+--deck--+ +-closed-+ +--------+",
        "|   12   | | Hippo  | |Elephant|",
        "+--------+ +---o----+ +--6 o---+",
        "  Seat           Coins Gir Bow Fla Oct Hip Ele  Hand",
        "  0 ann              4  .   1*  .   1   2*  .   Hip Hip Ele",
        "  1 [red]bo         12  .   .   .   3*  .   .   Gir  ?   ?",
        "> 2 cy               7  .   .   .   .   .   .    ?   ?   ?",
        "    in the game         5   6   7   8   9  10",
        "    * anti-monopoly chip   o coin   5 unseen cards are out of the round",
    ]


def test_the_observer_sees_every_hand():
    text = "\n".join(drawn(DRAWING.table(position(SEATS).view(OBSERVER), TRIO)))
    assert all(hand in text for hand in ("Hip Hip Ele", "Bow Oct Oct", "Gir Ele Ele"))
    assert "?" not in text


@pytest.mark.parametrize("payment, price, points", [("chips", 1, 2), ("points", 3, -2)])
def test_a_settlement_says_who_paid_whom(payment, price, points):
    state = play(position(SEATS, deck="b", payment=payment), "draw, discard b")
    event = state.news(1)[-1]
    audience = replace(TRIO, options={"payment": payment, "rounds": 4})
    assert DRAWING.narrate(event, audience)[1:-1] == [
        "Giraffe: cy is the only holder, so nobody pays.",
        "Bowwow: [red]bo is the only holder, so nobody pays.",
        "Flamingo: nobody holds it.",
        "Octo: [red]bo leads, and collects 3 points on 1 share of ann.",
        "Hippo: ann is the only holder, so nobody pays.",
        "Elephant: cy leads, and collects 3 points on 1 share of ann.",
    ]
    lines = drawn(DRAWING.scene(event, audience), "ascii")
    assert lines[4].split() == f"3rd 0 ann . . . 1 4* 1 4 -2x{price} 0 = {points} -1".split()
    assert lines[5] == "Octo      Seat 1 collects 3 points from seat 0."
    reading = f"two readings. In force is payment={payment}: a payer loses {price} point"
    assert reading in " ".join(lines)


def test_menu_entries_say_what_a_move_costs_and_tell_twin_cards_apart():
    state = position(SEATS, market="e0 h3 o2 e0")
    assert [DRAWING.describe(action, state.view(0), TRIO) for action in state.legal()] == [
        "Draw, paying 3 coins",
        "Take Elephant (card 1)",
        "Take Octo and 2 coins",
        "Take Elephant (card 4)",
    ]


def test_a_stall_shows():
    assert "must invest" in drawn(DRAWING.table(position(SEATS, stall=9).view(0), TRIO))[0]


def test_a_large_market_wraps():
    lines = drawn(DRAWING.table(position(SEATS, market="e12 " * 9).view(0), TRIO))
    assert [line.count("Elephant") for line in lines if "Elephant" in line] == [6, 3]


@pytest.mark.parametrize("players", [3, 7])
@pytest.mark.parametrize("name, encoding", [("long" * 20, "ascii"), ("日本語" * 20, "utf-8")])
def test_long_names_never_push_anything_off_80_columns(players, name, encoding):
    record = random_match("startups", players, options={}).record
    names = [f"{name}@{seat}" for seat in range(players)]
    audience, shown = Audience(names, "standard", record["options"]), frames(record)
    pictures = {
        "Hand            Series": DRAWING.table(shown[-2].view, audience),
        "Paid Collected Points Award": DRAWING.scene(shown[-1].events[-1], audience),
        "Round 3  Round 4  Total": DRAWING.report(shown[-1].view, audience),
    }
    for heading, picture in pictures.items():
        lines = drawn(picture, encoding)
        assert max(map(cell_len, lines)) <= 80
        assert any(line.endswith(heading) for line in lines)
        assert all(f"@{seat} " in "\n".join(lines) for seat in range(players))


def test_no_color_leaves_out_the_colours():
    table = DRAWING.table(position(SEATS).view(0), TRIO)
    terminal = {"force_terminal": True, "color_system": "256"}
    assert "38;5;" in "".join(drawn(table, no_color=False, **terminal))
    assert "38;5;" not in "".join(drawn(table, no_color=True, **terminal))
