"""Finding games, and what a game must declare."""

import subprocess
import sys
import tomllib
from dataclasses import replace

import pytest

from arena_protocol import OptionError
from arena_protocol.games import GameUnavailable, Option, load_game, registry
from arena_protocol.games.origin import game_origin
from tests.command import REPOSITORY
from tests.plugged import TOY_GAMES, plug_in, write_plugin

RENAMED = """
from dataclasses import replace
from toy_games.tictactoe import GAME
GAME = replace(GAME, name={!r})
"""


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_the_arenas_own_games_are_entry_points_too():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert project["entry-points"][registry.GROUP] == registry.OWN_ENTRIES


def test_its_own_games_load_without_package_metadata():
    code = "from arena_protocol.games import *; load_game('fund'); load_game('startups'); "
    assert "importlib.metadata" not in python(code + "import sys; print(*sys.modules)")


def test_an_adopted_game_needs_no_metadata(monkeypatch):
    plug_in(monkeypatch)
    origin = game_origin("highcard")
    assert (origin.package, origin.version) == ("toy-games", "1.0")
    assert origin.paths == (TOY_GAMES / "toy_games",)
    loaded = python(
        "from arena_protocol.games.registry import *; import sys; "
        f"adopt_entry({origin.entry!r}, {origin.target!r}); load_game('highcard'); "
        "print(*sys.modules)"
    )
    assert origin.module in loaded and "importlib.metadata" not in loaded


def test_a_game_is_found_only_while_it_is_installed(monkeypatch):
    plug_in(monkeypatch)
    assert registry.game_names()[:2] == ["startups", "fund"]
    assert load_game("tictactoe").title == "Tic-tac-toe"
    with pytest.raises(GameUnavailable, match=r"Unknown game.*Did you mean tictactoe"):
        load_game("tic-tac-toe")
    monkeypatch.undo()
    with pytest.raises(GameUnavailable, match="Unknown game"):
        load_game("tictactoe")


def test_versions():
    assert [load_game("fund", each).rules_version for each in (None, 1, 2, 3)] == [3, 1, 2, 3]
    for version in (0, 4, True, "1"):
        with pytest.raises(GameUnavailable, match="has rules 1, 2, 3"):
            load_game("fund", version)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\nimport not_there", r"ModuleNotFoundError.*shoddy\.py, line 2"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("", "has no attribute 'GAME'"),
        ("GAME = 3", "is not a Game"),
        (RENAMED.format("other"), "calls itself other"),
        (RENAMED.format("bad") + "replace(GAME, seats=range(2, 18))", "the arena hosts 2 to 16"),
    ],
)
def test_a_broken_game_is_named_and_spoils_no_other(monkeypatch, tmp_path, source, cause):
    plug_in(monkeypatch)
    write_plugin(monkeypatch, tmp_path, "shoddy", source, ["bad"])
    with pytest.raises(GameUnavailable, match=f"The game bad of the package shoddy.*{cause}"):
        load_game("bad")
    assert load_game("tictactoe")


def test_damaged_metadata_hides_no_other_game(monkeypatch, tmp_path):
    plug_in(monkeypatch)
    write_plugin(monkeypatch, tmp_path, "damaged", "")
    (tmp_path / "damaged-1.0.dist-info" / "entry_points.txt").write_bytes(b"[arena.games]\n\xff")
    assert load_game("tictactoe")


def test_two_packages_with_one_name_are_both_named(monkeypatch, tmp_path):
    plug_in(monkeypatch)
    write_plugin(monkeypatch, tmp_path, "rival", RENAMED.format("tictactoe"), ["tictactoe", "fund"])
    with pytest.raises(GameUnavailable, match="rival and toy-games each have a game tictactoe"):
        load_game("tictactoe")
    assert (load_game("fund").title, load_game("highcard").title) == ("Fund", "High Card")


def test_a_family_gives_one_name_to_one_game(monkeypatch, tmp_path):
    plug_in(monkeypatch)
    source = """
from dataclasses import replace
from arena_protocol.games.registry import Family
from toy_games.tictactoe import GAME as ONE
GAME = Family(lambda member: replace(ONE, name="boards:" + member.replace(" ", "")), list)
"""
    write_plugin(monkeypatch, tmp_path, "boards", source)
    assert load_game("boards:go(size = 9)").name == "boards:go(size=9)"
    with pytest.raises(OptionError, match="boards:NAME"):
        load_game("boards")
    with pytest.raises(GameUnavailable, match="Did you mean fund"):
        load_game("fund:pro")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"seats": range(1, 3)}, "1 to 2 seats, and the arena hosts 2 to 16"),
        ({"seats": range(17, 18)}, "17 seats"),
        ({"seats": range(2, 2)}, "Give a range"),
        ({"seats": 2}, "Give a range"),
        ({"name": "My Game"}, "cannot be named"),
        ({"name": "../up"}, "cannot be named"),
        ({"rules_version": "2"}, "whole number"),
        ({"earlier": (load_game("startups"),)}, "own, lower number"),
        ({"earlier": (load_game("fund", 1),), "rules_version": 2}, "keep its name"),
        ({"options": (Option("move_ms", 1, between=(1, 2)),)}, "is taken"),
        ({"options": (Option("size", 3),)}, "must allow the default"),
        ({"options": (Option("mode", "Easy", choices=("Easy",)),)}, "small letters"),
        ({"options": (Option("jokers", True, choices=(True, False)),)}, "whole numbers"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(change, words):
    with pytest.raises(OptionError, match=words):
        replace(load_game("startups"), **change)
