"""OpenSpiel's games, through the command and the real sandbox."""

import re
import sys
import tomllib

import pytest

from arena import Arena, ArenaError
from arena_protocol.games import registry
from arena_protocol.text import install_line
from benchmarks.openspiel import mcts_ladder, play_at_random
from tests.command import REPOSITORY
from tests.table import without_workers

GUESSER = """
from arena_protocol import run
from arena_protocol.games.openspiel import spiel_state

run(lambda turn: {"kind": "play", "id": spiel_state(turn).legal_actions()[-1]})
"""


@pytest.mark.long
@without_workers()
def test_the_librarys_mcts_bot_tops_a_ladder_from_the_sandbox(arena):
    home = Arena(arena.home)
    rows = mcts_ladder(home, arena.folder, repeats=1)
    assert rows[0].bot == "mcts" and not any(row.faults for row in rows)
    assert home.replay()["sandbox"] != "none" and home.verify().problems == []


@pytest.mark.parametrize(
    ("game", "secret"), [("battleship", r"Pl0: place ship"), ("goofspiel", r"\[P0\]Bid|Deal \d")]
)
@pytest.mark.long
@without_workers()
def test_a_seats_replay_holds_no_secret_of_another(arena, game, secret):
    def shown(seat=None):
        Arena(arena.home).replay(html=(page := arena.folder / "match.html"), seat=seat)
        return arena.run("replay", *("--seat", seat) * bool(seat)).stdout, page.read_text()

    Arena(arena.home).match("random", "random", game=f"openspiel:{game}", seed=1)
    assert all(re.search(secret, text) for text in shown())
    assert not any(re.search(secret, text) for text in shown(1))


@pytest.mark.long
def test_the_advice_for_an_empty_table_fills_it(arena):
    game = "--game", "openspiel:oh_hell"
    copies = re.findall(r"arena (submit sample:.*)", arena.refused("tournament", *game))
    assert len(copies) == 2
    for line in copies:
        arena.run(*line.split(), "--no-check")
    assert len(arena.json("tournament", *game, "--repeats", 1, "--workers", 1)) == 3


def test_a_ladder_takes_no_match_from_another_version_of_the_library(arena, monkeypatch):
    import pyspiel

    home, game, played = Arena(arena.home), "openspiel:kuhn_poker", pyspiel.__version__
    with without_workers():
        rows = play_at_random(home, game)
        assert home.replay()["library"] == f"open_spiel {played}"
        monkeypatch.setattr(pyspiel, "__version__", "2.99")
        monkeypatch.setattr(registry, "_loaded", {})
        with pytest.raises(ArenaError, match=rf"2\.99 is.* season=2.*open_spiel=={played}"):
            home.tournament(game=game, repeats=1)
        anew = home.tournament(game=game, repeats=1, options={"season": 2})
    assert {row.bot for row in anew} == {row.bot for row in rows}
    assert [each.options for each in home.ladders()] == [{}, {"season": 2}]
    assert home.replay()["library"] == "open_spiel 2.99"
    assert home.leaderboard(ladder=1) == rows and home.verify().problems == []


@pytest.mark.long
@without_workers()
def test_a_game_in_python_plays_in_the_sandbox_and_fast(arena):
    home, bot = Arena(arena.home), arena.write("guesser.py", GUESSER)
    given = {"game": "openspiel:python_kuhn_poker", "options": {"hands": 4}, "seed": 1}
    slow, fast = (home.match(bot, "random", **given, fast=fast) for fast in (False, True))
    assert fast["fast"] and not any(seat["fault"] for seat in slow["seats"] + fast["seats"])
    assert [hand["scores"] for hand in slow["rounds"]] == [h["scores"] for h in fast["rounds"]]
    assert home.verify().problems == []


def test_without_the_extra_its_line_is_printed_and_the_ladder_still_opens(arena, monkeypatch):
    home, game = Arena(arena.home), "openspiel:kuhn_poker"
    with without_workers():
        rows = play_at_random(home, game)
    assert home.verify().problems == []
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    monkeypatch.setattr(registry, "_loaded", {})
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for name in (game, "openspiel:chess"):
        with pytest.raises(ArenaError, match=re.escape(install_line(*extras["openspiel"]))):
            home.tournament(game=name)
    assert home.leaderboard(game=game) == rows
