"""OpenSpiel's games, in the default drawing."""

import io
import json
import re
import sys
from html import unescape
from importlib.util import find_spec

import pytest
from rich.console import Console

from arena_leaderboard.games import Audience
from arena_leaderboard.site.replay_pages import standalone_page
from arena_leaderboard.site.replay_steps import packed_steps
from arena_leaderboard.standings import Entrant
from arena_leaderboard.terminal.human import HumanSeat
from arena_leaderboard.watching import UNSEEN
from arena_protocol.games import OBSERVER
from tests import needs
from tests.leaderboard.games.test_plain import printed
from tests.leaderboard.site.folders import write_site
from tests.leaderboard.site.ladders import content_of
from tests.leaderboard.site.test_steps import unpacked
from tests.protocol.matches import deal, random_match

GO = "openspiel:go(board_size=5)"


@pytest.fixture(autouse=True)
def _library():
    if not find_spec("pyspiel"):
        needs.missing("open_spiel is not installed")


def page_data(page):
    return json.loads(re.search(r'id="replay-steps">(.*?)</script>', page)[1])


@pytest.mark.parametrize(
    "name, seats", [("goofspiel", 2), ("oh_hell", 3), ("liars_dice", 2), ("battleship", 2)]
)
def test_a_seat_is_told_its_own_actions_and_nothing_else(name, seats):
    record = random_match(f"openspiel:{name}", seats).record
    moves = record["rounds"][0]["moves"]
    told = [f"bot{move['seat']}@1: {move['action']['text']}" for move in moves]
    own = [line for line in told if line.startswith("bot1@1")]
    among_all = packed_steps(record)

    def lines(packed, seat):
        return [line for step in unpacked(packed, seat)[:-1] for line in step["lines"]]

    assert [line for line in lines(among_all, OBSERVER) if line.startswith("bot")] == told
    page = standalone_page(record, 1, None).decode()
    for packed in (among_all, page_data(page)):
        assert [line for line in lines(packed, 1) if line != UNSEEN] == own
    text = printed(record, 1)
    assert re.findall(r"(?m)^ *\d+ (bot\d)@1: ", text) == ["bot1"] * len(own)
    assert not re.search(r"bot[023]@1: |Chance outcome|Pl0: place|\[P0\]Bid", text + page)


def test_a_long_history_does_not_push_the_board_away_from_the_prompt(monkeypatch):
    match = deal("openspiel:chess", 2, 0)
    for _ in range(200):
        match.act_message(match.state.to_act)
        match.play_stand_in(match.state.to_act)
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\n"))
    console = Console(
        file=io.StringIO(), width=80, height=24, force_terminal=True, color_system=None
    )
    person = HumanSeat(console, "openspiel:chess", Audience("ab", "standard"))
    person.choose(match.act_message(match.state.to_act))
    screen = console.file.getvalue().splitlines()[-24:]
    assert [line[0] for line in screen if re.match(r"\d(.\S.){7}.\S", line)] == list("87654321")


def test_a_name_with_brackets_is_in_no_path_and_whole_on_the_page(tmp_path):
    record = random_match(GO, 2).record
    write_site(tmp_path / "site", content_of([record], [Entrant(n, f"bot{n}", 1) for n in (0, 1)]))
    files = [str(path.relative_to(tmp_path)) for path in tmp_path.glob("site/**/*")]
    assert len([name for name in files if name.startswith("site/replays/")]) == 2
    assert all(re.fullmatch(r"[a-z0-9./-]+", name) for name in files)
    assert f"<code>{GO}</code>" in unescape((tmp_path / "site" / "rules.html").read_text())
