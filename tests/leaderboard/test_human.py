import io
import json
import re
import sys
from pathlib import Path

import pytest
from rich.console import Console

from arena_leaderboard.games.base import Audience
from arena_leaderboard.terminal.human import HumanSeat, Menu, PlayerLeft
from arena_protocol import IllegalAction
from tests.protocol.matches import deal
from tests.protocol.startups.positions import play, position, spell
from tests.terminal import CTRL_D, Terminal

SEATS = """
    9   hhe  -
    10  oob  -
    10  gee  -
"""
PROGRAM = """
import sys
from rich.console import Console
from arena_leaderboard.watching import audience_for
from arena_leaderboard.terminal.human import HumanSeat, PlayerLeft
from tests.protocol.matches import deal
game = sys.argv[1]
match = deal(game, 3, 0)
heading = {"game": game, "options": match.options, "seats": match.seats}
person = HumanSeat(Console(), game, audience_for(heading, None))
try:
    while (seat := match.state.to_act) is not None:
        if seat == 0 and match.move_index[1] < 8:
            match.play(0, person.choose(match.act_message(0), match.state.check), 0.0)
        else:
            match.state.news(0)
            match.play_stand_in(seat)
    person.finish(match.end_message(0), match.state.view(0))
except PlayerLeft:
    sys.exit(3)
"""
ROOT = Path(__file__).parents[2]


@pytest.fixture
def ask(monkeypatch):
    """Type at the prompt. Returns the action, or None if the player left, and the screen."""

    def ask(typed, moves=None, check=None):
        state = position(SEATS, market="h2 e0 e1")
        if moves:
            play(state, moves)
        data = typed if isinstance(typed, bytes) else typed.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), "utf-8"))
        console = Console(file=io.StringIO(), width=200)
        options = {"payment": "chips", "rounds": 1}
        person = HumanSeat(
            console, "startups", Audience(["you", "[b]bo", "cy"], "standard", options)
        )
        message = {"view": state.view(0), "events": state.news(0), "legal": state.legal()}
        try:
            action = person.choose(message, check)
        except PlayerLeft:
            action = None
        return action, console.file.getvalue()

    return ask


@pytest.mark.parametrize(
    "typed, moves, chosen",
    [
        ("1\n", None, "draw"),
        (" 4. \r\n", None, "take 2"),
        ("d", None, "draw"),
        ("TAKE hippo\n", None, "take 0"),
        ("take elephant\n", None, "take 1"),
        ("ele 1\n", None, "take 2"),
        ('{"kind": "take", "slot": 1}\n', None, "take 1"),
        ("i h\n", "draw", "invest h"),
        ("elephant dis\n", "draw", "discard e"),
    ],
)
def test_ways_to_type_a_move(ask, typed, moves, chosen):
    assert spell(ask(typed, moves)[0]) == chosen


@pytest.mark.parametrize(
    "mistake, answer",
    [
        ("0", "none of the moves"),
        ("-1", "none of the moves"),
        pytest.param("9" * 5000, "none of the moves", id="huge"),
        ("", "q): \n  1  Draw"),
        ("[/x]\x1b[2J", "none of the moves"),
        ("take", "fits 3 moves. Type a number, or more words.\n  2  Take"),
        ("{kind}", "not JSON"),
        pytest.param('{"a":' * 100_000, "nested too deeply", id="deep"),
        ('{"kind": "take", "slot": false}', "is not legal"),
    ],
)
def test_a_mistake_asks_again(ask, mistake, answer):
    action, screen = ask(f"{mistake}\n2\n")
    assert spell(action) == "take 0"
    assert answer in screen
    assert screen.count("Your move") == 2
    assert "\x1b" not in screen


@pytest.mark.parametrize("typed", ["q\n1\n", "Quit\n1\n", "", "nonsense\n", b"\xff\n"])
def test_leaving(ask, typed):
    assert ask(typed)[0] is None


def test_events_then_the_table_then_the_menu_which_a_question_mark_repeats(ask):
    _, screen = ask("?\n1\n", "take 0, invest h, draw, invest o, draw, invest g")
    parts = ["[b]bo pays 2 coins and draws a card.", "you to take a card", "1  Draw, paying 2"]
    assert sorted(parts, key=screen.index) == parts
    assert screen.count(parts[-1]) == 2
    assert "Worth 1 point each" in screen.split("Your move")[1]


def test_a_check_admits_actions_that_are_not_listed(ask):
    def check(action):
        if action["price"] > 5:
            raise IllegalAction("[too] dear")

    offers = [{"kind": "offer", "price": price} for price in (9, 3)]
    action, screen = ask("\n".join(map(json.dumps, offers)), check=check)
    assert action == offers[1]
    assert "[too] dear" in screen


def test_a_match_in_a_real_terminal():
    with Terminal([sys.executable, "-c", PROGRAM, "fund"], cwd=ROOT) as terminal:
        terminal.wait_for("Your move")
        terminal.send("xyzzy\n")
        assert terminal.wait_for("none of the moves").count("xyzzy") == 1
        terminal.send("1\n" * 8)
        assert terminal.wait_for_exit() == 0
        assert "Final ranks" in terminal.text


def test_a_short_screen_keeps_the_news_in_sight_and_ctrl_d_leaves():
    with Terminal([sys.executable, "-c", PROGRAM, "startups"], cwd=ROOT, rows=10) as terminal:
        assert "Your hand is" in terminal.wait_for("Your move")
        terminal.send("1\n")
        terminal.wait_for(re.compile(r"1 Invest in \w+  2 \w+"))  # The menu runs across.
        terminal.send(CTRL_D)
        assert terminal.wait_for_exit() == 3


def test_thousands_of_moves_come_a_page_at_a_time():
    menu = Menu([f"Stack {left} on {right}" for left in range(30) for right in range(70)])
    pages = [menu.first_page(80, 5)]
    while menu.more:
        pages.append(menu.next_page(80, 22))
    assert [len(page) for page in pages[:3]] == [5, 22, 22]
    text = "  ".join(line.plain for page in pages for line in page)
    assert re.findall(r"(\d+) +Stack", text) == [str(number + 1) for number in range(2100)]
    assert menu.find("stack 12 on 3") == [12 * 70 + 3]


@pytest.mark.parametrize(
    "entries, typed, found",
    [
        (["bxc3", "Bxc3"], "Bxc3", [1]),
        (["O-O", "O-O-O"], "o-o", [0]),
        (["♠A", "♥A"], "♥A", [1]),
        (["2", "4", "5"], "2", [0]),
        (["2", "4", "5"], "3", []),
    ],
)
def test_short_names_of_moves_are_taken_as_typed(entries, typed, found):
    assert Menu(entries).find(typed) == found


@pytest.mark.long
def test_every_decision_of_six_seats_of_fund_fits_24_lines(monkeypatch):
    match = deal("fund", 6, 0, {"years": 6, "preset": "pro", "turns_per_year": 1})
    audience = Audience([f"bot{seat}" for seat in range(6)], "standard", match.options)
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\n" * 1000))
    screens = []
    while (seat := match.state.to_act) is not None:
        message = match.act_message(seat)
        if seat == 0 or len(message["legal"]) > 25:
            console = Console(
                file=io.StringIO(), width=80, height=24, force_terminal=True, color_system=None
            )
            HumanSeat(console, "fund", audience).choose(message)
            screens.append("\n".join(console.file.getvalue().splitlines()[-24:]))
        match.play_stand_in(seat)
    assert all(re.search(r"At +Cash", screen) for screen in screens)
    assert any("Enter for" in screen for screen in screens)
