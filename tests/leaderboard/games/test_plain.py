"""Games that bring few drawings or none, in the terminal and in a page's data."""

import ast
import io
import json
import re
from html import unescape
from pathlib import Path

import pytest
from rich.console import Console

import arena_protocol.games
from arena_leaderboard import games
from arena_leaderboard.games import (
    Audience,
    Cards,
    Drawing,
    Grid,
    Piece,
    Seats,
    load_drawing,
    picture,
)
from arena_leaderboard.games.outline import MAX_ITEMS, deed, outline
from arena_leaderboard.site.replay_pages import standalone_page
from arena_leaderboard.site.replay_steps import packed_steps
from arena_leaderboard.standings import Entrant
from arena_leaderboard.terminal.playhead import Playhead
from arena_leaderboard.terminal.replay import print_replay
from arena_leaderboard.terminal.stepper import Page
from arena_protocol import play
from arena_protocol.games import GAME_NAMES, OBSERVER
from tests.leaderboard.drawn_game import LOOKS, install_heap
from tests.leaderboard.site.folders import write_site
from tests.leaderboard.site.ladders import content_of
from tests.leaderboard.site.test_steps import unpacked
from tests.plugged import plug_in, write_plugin
from tests.protocol.matches import random_match


def screen(width=80):
    return Console(file=io.StringIO(), width=width, height=24, markup=False)


def shown(picture):
    (console := screen()).print(picture)
    return [line.rstrip() for line in console.file.getvalue().splitlines()]


def printed(record, seat=OBSERVER):
    print_replay(console := screen(), record, seat=seat)
    return console.file.getvalue()


@pytest.mark.parametrize(
    "value, expected",
    [
        (
            [["x", ".", 0], [None, 0, 0]],
            {"board": [["x", "", "0"], ["", "0", "0"]], "tinted": True},
        ),
        ([[10, 2, 5], [3, 4, 6]], {"board": [["10", "2", "5"], ["3", "4", "6"]], "tinted": False}),
        ([[1, 2], [3]], {"fields": [["0", "1, 2"], ["1", "3"]]}),
        ([[], []], {"fields": [["0", "none"], ["1", "none"]]}),
        ("  a\tb\r\n c\x1b\n", {"lines": ["  a b", " c\\x1b"]}),
        (["x..", ".o.", "..."], {"lines": ["x..", ".o.", "..."]}),
        (["AH", "10C"], "AH, 10C"),
        (
            [{"a_b": 1.5}, {"a_b": [True, None]}],
            {"columns": ["a b"], "rows": [["1.5"], ["yes, -"]]},
        ),
        ({"bank": {"gold": 1, "ore": 2}}, {"fields": [["bank", "gold 1, ore 2"]]}),
        ([0] * (MAX_ITEMS + 7), "0, " * MAX_ITEMS + "and 7 more"),
        ({}, "none"),
        (
            {"hands": [[1, 2], [3, 4]]},
            {"fields": [["hands", {"fields": [["0", "1, 2"], ["1", "3, 4"]]}]]},
        ),
        ("8/8/8/8/8/8/8/7 w - - 0 1", "8/8/8/8/8/8/8/7 w - - 0 1"),
        ("xo\n\n" * 9, {"lines": ["xo", ""] * 8 + ["xo"]}),
    ],
)
def test_the_shape_of_a_value_decides_its_outline(value, expected):
    assert outline(value) == expected


def test_a_view_of_any_depth_is_drawn():
    view = "bottom"
    for _ in range(200):
        view = {"deeper": [view, []]}
    assert "..." in "".join(shown(Drawing().table(view, Audience("ab", "standard"))))


@pytest.mark.parametrize(
    "action, words",
    [
        ({"kind": "move", "id": 7, "text": "e4\n\x1b"}, "e4 \\x1b"),
        ({"kind": "move", "id": 7, "text": ""}, "move id 7, text -"),
        ({"kind": "end_turn"}, "end turn"),
        ({"kind": "bid", "bid": 3}, "bid 3"),
        ({"kind": "jump", "from": [0, 1], "to": [2, 3]}, "jump from (0, 1), to (2, 3)"),
    ],
)
def test_an_action_in_words(action, words):
    assert deed(action) == words


def test_a_board_and_a_text_keep_their_layout_side_by_side():
    view = {"to_act": 1, "board": [["X", "."], [".", "O"]], "map": "a  b\n  c"}
    assert shown(Drawing().table(view, Audience(["ann", "[b]bo"], "standard"))) == [
        "Seat 0 ann  1 [b]bo",
        "to act 1",
        "board    map",
        "  0 1    a  b",
        "0 X ·      c",
        "1 · O",
    ]


def test_the_headed_parts_of_a_tall_text_stand_side_by_side():
    view = {"seas": "Mine:\n" + "#.\n" * 9 + "\nTheirs:\n" + "..\n" * 9}
    lines = shown(Drawing().table(view, Audience("ab", "standard")))
    assert lines[2:] == ["Mine:    Theirs:", *["#.       .."] * 9]


def test_a_position_in_fen_is_a_chess_board():
    fen = "4k3/8/8/8/8/8/P7/R3K3 w Q - 0 1"
    lines = shown(Drawing().table({"position": fen}, Audience("ab", "standard")))
    assert lines[2:4] == ["  a  b  c  d  e  f  g  h", "8 ·  ·  ·  ·  k  ·  ·  ·"]
    assert lines[9:] == ["2 P  ·  ·  ·  ·  ·  ·  ·", "1 R  ·  ·  ·  K  ·  ·  ·", fen]


def test_pieces_are_drawn_with_their_marks_and_their_text_stays_text():
    audience = Audience(["ann", "[b]bo"], "standard")
    seats = Seats({"[i]Hand": [Cards(["Q♠", None], marked=["Q♠"]), "\x1b[2J"]}, acting=1)
    grid = Grid(["xx", ".o"], {"x": Piece("red")}, columns="ab", last=[(1, 1)], line=[(0, 0)])
    assert shown(picture(audience, grid, "[red]Go\x1b", seats)) == [
        "  a  b",
        "0[x] x",
        "1 · (o)",
        "[red]Go\\x1b",
        "  Seat     [i]Hand",
        "  0 ann    (Q♠) ##",
        "> 1 [b]bo  \\x1b[2J",
    ]
    with pytest.raises(ValueError, match="cannot be 'pink'"):
        Piece("pink")


def test_lists_by_seat_stand_beside_the_players_and_the_observer_has_no_seat():
    view = {"seat": -1, "scores": [3, 4], "players": [{"hp": 1}, {"hp": 2}], "at": [7, 8], "n": -1}
    audience = Audience(["ann", "bo"], "standard")
    assert shown(Drawing().table(view, audience)) == [
        "  Seat   scores  hp",
        "  0 ann  3       1",
        "  1 bo   4       2",
        "at 7, 8  n -1",
    ]
    assert Drawing().narrate({"kind": "deal", "seat": -1}, audience) == ["deal"]


PAIRS = """
from arena_protocol.games import Game, State

class Pairs(State):
    def __init__(self, players, options, key):
        self.to_act, self.ball, self.steps, self.lives = 0, [0, 0], [0] * players, [9] * players

    def legal(self):
        return [{"kind": "kick", "axis": axis} for axis in (0, 1)]

    def apply(self, action):
        self.ball[action["axis"]] += 1
        self.steps[self.to_act] += 1
        self.to_act = (self.to_act + 1) %% len(self.steps)
        self.lives[self.to_act] -= 1
        if sum(self.steps) == 5:
            self.to_act = None

    def view(self, seat):
        own_first = self.steps[max(seat, 0) :] + self.steps[: max(seat, 0)]
        return {
            "ball": self.ball[:], "steps": self.steps[:], "lives": self.lives[:], "goal": [3, 4],
            "pile": [1] * sum(self.steps), "scores": own_first,
            **({"team": ["a"] * len(self.steps)} if seat >= 0 else {}),
        }

    def scores(self):
        return self.steps

GAME = Game(name="pairs", title="Pairs", seats=range(2, %d), deal=Pairs)
"""


@pytest.mark.parametrize("most, tied", [(2, ["steps", "lives"]), (3, ["steps", "lives", "team"])])
def test_a_pair_by_accident_is_not_tied_to_two_seats(monkeypatch, tmp_path, most, tied):
    write_plugin(monkeypatch, tmp_path, "pairs", PAIRS % (most + 1))
    view = {key: [1, 2] for key in ["ball", "steps", "lives", "goal", "pile", "scores", "team"]}
    seats, _ = load_drawing("pairs").table(view, Audience("ab", "standard")).outline["parts"]
    assert seats["headings"] == tied


def test_the_rules_page_shows_a_real_turn_of_one_seat(monkeypatch, tmp_path):
    install_heap(monkeypatch, tmp_path)
    record = random_match("heap", 2).record
    write_site(tmp_path / "site", content_of([record], [Entrant(n, f"bot{n}", 1) for n in (0, 1)]))
    page = (tmp_path / "site" / "rules.html").read_text()
    blocks = re.findall(r'(?s)<pre class="example">(.*?)</pre>', page)
    view, legal, events = (json.loads(unescape(block)) for block in blocks)
    assert view.keys() == {"stones", "sign", "word"} and view["stones"] < 9
    assert legal[0] == {"kind": "take", "count": 1, "word": view["word"]} and events == []
    assert "OMEN" not in page and "<img src=x" not in page


def test_a_draw_in_a_game_without_rounds(monkeypatch):
    plug_in(monkeypatch)
    cells = iter([0, 1, 2, 4, 3, 5, 7, 6, 8])
    record = play([lambda turn: {"kind": "mark", "cell": next(cells)}] * 2, game="tictactoe")
    text, packed = printed(record), packed_steps(record)
    assert "Final ranks: a draw" in text
    assert text.count("mark cell") == 9
    assert packed["result"]["winners"] == "It is a draw."
    everything = text + json.dumps(packed) + "".join(shown(Page(Playhead(record, 0, None))))
    assert "round" not in everything.lower()


def test_sixteen_seats_fit_the_stepper(monkeypatch):
    plug_in(monkeypatch)
    playhead = Playhead(random_match("highcard", 16).record, 14, None)
    playhead.press("s")
    lines = shown(Page(playhead))
    assert len(lines) == 24
    assert "as seat 15, bot15@1" in lines[0]
    assert len(set(re.findall(r"bot\d+@1", "".join(lines[1:])))) == 16


@pytest.mark.parametrize("look", LOOKS)
def test_a_seat_gets_its_own_actions_and_no_others_nor_any_chance(monkeypatch, tmp_path, look):
    install_heap(monkeypatch, tmp_path, look)
    record = random_match("heap", 2).record
    (played,) = record["rounds"]
    for text in (printed(record), standalone_page(record, None, None).decode()):
        assert "WORD0" in text and "WORD1" in text
        assert ("OMEN" in text) == (look == "none")
    for seat in (0, 1):
        among_all = json.dumps(unpacked(packed_steps(record), seat))
        for text in (
            printed(record, seat),
            standalone_page(record, seat, None).decode(),
            among_all,
        ):
            assert f"WORD{seat}" in text and "Another seat moves." in text
            assert not re.search(f"WORD{1 - seat}|OMEN|{played['deal_key']}|\x1b", text)
        assert len(unpacked(packed_steps(record, seat), seat)) == len(played["moves"]) + 2


def test_a_hidden_move_is_told_without_its_action(monkeypatch):
    plug_in(monkeypatch)
    record = random_match("highcard", 3).record
    assert set(re.findall(r"(bot\d)@1: play card", printed(record, 1))) == {"bot1"}
    assert printed(record, 1).count("makes a hidden move") == 6


@pytest.mark.parametrize("version, vet", [(1, "on the same visit"), (2, "at any later time")])
def test_fund_is_explained_under_the_rules_of_the_record(version, vet):
    bots = [lambda turn: turn.legal[0]] * 2
    options = {"years": 6, "turns_per_year": 1}
    record = play(bots, game="fund", options=options, rules_version=version)
    page = standalone_page(record, 0, None).decode()
    assert vet in page
    assert all(f"Fund (rules {version}) match" in text for text in (page, printed(record)))


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_built_in_drawing_uses_only_public_names(game):
    public = {each.__name__: each.__all__ for each in (games, arena_protocol.games)}
    own = tuple(f"{module}.{game}" for module in public)
    imports = [
        node
        for file in Path(games.__file__).with_name(game).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("arena")
    ]
    used = {(node.module, name.name) for node in imports for name in node.names}
    foreign = {(module, name) for module, name in used if not module.startswith(own)}
    assert foreign
    assert {
        (module, name) for module, name in foreign if name not in public.get(module, ())
    } == set()
