"""A game author's way, from `arena games new` to a tournament, as the manual gives it."""

import re
import shlex
import sys
import tomllib
from dataclasses import fields
from functools import partial

import pytest

from arena import Arena, InvalidInput
from arena.bots.samples import quick_samples, sample_path
from arena_leaderboard.games.base import Audience, load_drawing
from arena_protocol import games, play
from arena_protocol.conformance import CHECKS, check_game
from tests.command import REPOSITORY
from tests.plugged import TOY_GAMES, plug_in, write_plugin

PAGE = (REPOSITORY / "docs" / "games.md").read_text("utf-8").partition("## OpenSpiel")[0]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def at_random(turn):
    return turn.random.choice(turn.legal)


def test_the_list_names_what_it_leaves_out(monkeypatch, tmp_path):
    plug_in(monkeypatch)
    write_plugin(monkeypatch, tmp_path, "shoddy", "1 / 0", ["broken", "startups"])
    heard = []
    rows = {row.name: row for row in Arena(tmp_path / "home").games(progress=heard.append)}
    assert list(rows)[:5] == ["startups", "fund", "faulty", "highcard", "tictactoe"]
    assert (rows["startups"].title, rows["tictactoe"].seats) == ("Startups", [2])
    assert (rows["fund"].seats, rows["fund"].rules_version) == ([2, 3, 4, 5, 6], 3)
    ignored, broken = map(str, heard)
    assert "startups of the package shoddy is ignored" in ignored
    assert "broken of the package shoddy cannot be loaded: ZeroDivisionError" in broken
    assert not (tmp_path / "home").exists()


def test_a_failed_check_exits_with_1_and_shows_the_traceback(bare):
    bare.env["PYTHONPATH"] = str(TOY_GAMES)
    said = bare.run("games", "check", "faulty", status=1).stdout
    assert "FAILED" in said and 'raise ZeroDivisionError("planted")' in said


def test_options_that_are_given_are_held_still(monkeypatch, tmp_path):
    plug_in(monkeypatch)
    report = Arena(tmp_path).games_check("faulty", options={"bug": "none"}, matches=2)
    assert (report.ok, report.matches) == (True, 2)


@pytest.mark.parametrize(
    ("folder", "name"), [("duel", "duel"), ("Café Wars!", "cafe-wars"), ("a/json", "json")]
)
def test_a_new_game_is_named_after_its_folder(tmp_path, folder, name):
    game = Arena(tmp_path / "home").games_new(tmp_path / folder)
    module = name.replace("-", "_") + "_rules"
    assert (game.game, game.files[0].name) == (name, f"{module}.py")
    assert f'{name} = "{module}:GAME"' in game.files[2].read_text()


def test_installing_a_new_game_fetches_no_package_by_name(tmp_path):
    game = Arena(tmp_path / "home").games_new(tmp_path / "duel")
    assert tomllib.loads(game.files[2].read_text())["project"]["dependencies"] == []
    words = shlex.split(next(iter(game.detail)))
    assert sys.executable in words and words[-2:] == ["-e", str(tmp_path / "duel")]


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        ("Fund", "installed already"),
        ("2048", "a letter first"),
        ("围棋", "Latin letters"),
        ("game.py", "a folder, and not a file"),
        ("taken", "pyproject.toml already exists"),
        ("taken/pyproject.toml", "already exists"),
    ],
)
def test_a_refused_game_writes_nothing(tmp_path, folder, cause):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "pyproject.toml").write_text("mine")
    with pytest.raises(InvalidInput, match=cause):
        Arena(tmp_path / "home").games_new(tmp_path / folder)
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["taken", "pyproject.toml"]


def test_a_games_samples_join_random(monkeypatch):
    plug_in(monkeypatch)
    assert list(quick_samples("tictactoe")) == ["random"]
    assert list(quick_samples("highcard")) == ["random", "highest"]
    assert sample_path("highest") == TOY_GAMES / "toy_games" / "bots" / "highest.py"


def test_the_manuals_game_and_its_second_version_conform(monkeypatch, tmp_path):
    rules, _, encoded, second, drawing = blocks("python")
    (tmp_path / "duel_drawing.py").write_text(drawing)
    drawn = 'GAME = replace(GAME, drawing="duel_drawing")'
    write_plugin(monkeypatch, tmp_path, "duel", rules + encoded + second + drawn)
    view = games.load_game("duel").deal(2, {}, b"").view(0)
    seats, grid = load_drawing("duel").table(view, Audience("ab", "standard")).outline["parts"]
    assert (seats["seats"], grid["grid"]) == ([["X"], ["O"]], [[""] * 3] * 3)
    assert check_game("duel", matches=4)
    for version, openings in ((1, 9), (2, 8), (None, 8)):
        seen = []

        def act(turn, seen=seen):
            seen.append((turn.rules_version, len(turn.legal)))
            return turn.legal[0]

        play([act, act], game="duel", rules_version=version)
        assert seen[0] == (version or 2, openings)


def test_the_manual_describes_the_whole_interface():
    names = [*games.__all__, *CHECKS, *(field.name for field in fields(games.Game))]
    names += [name for name in vars(games.State) if not name.startswith("_")]
    assert [name for name in names if not re.search(rf"[` ]{name}[`(]", PAGE)] == []


def install(folder):
    """Write the metadata that pip would, since its build tools come from the network."""
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    ((name, target),) = project["entry-points"]["arena.games"].items()
    info = folder / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    (info / "entry_points.txt").write_text(f"[arena.games]\n{name} = {target}\n")


@pytest.mark.long
def test_from_nothing_to_a_tournament(bare, monkeypatch):
    fewer = {"tournament": ["--matches", 4, "--workers", 1], "games check": ["--matches", 1]}
    for line in blocks("sh")[0].splitlines():
        program, *words = shlex.split(line)
        if program == "arena":
            flags = fewer.get(words[0]) or fewer.get(" ".join(words[:2]), [])
            said = bare.run(*words, *flags).stdout
        else:
            install(bare.folder / words[-1])
            bare.env["PYTHONPATH"] = str(bare.folder / "duel")
    assert "rival" in said and "random" in said
    plug_in(monkeypatch, bare.folder / "duel")
    assert Arena(bare.home).verify().ok


@pytest.mark.long
def test_a_new_games_own_tests_pass_and_the_manuals_search_bot_plays_it(monkeypatch, tmp_path):
    _, tests, _ = Arena(tmp_path / "home").games_new(tmp_path / "duel").files
    install(tmp_path / "duel")
    plug_in(monkeypatch, tmp_path / "duel")
    monkeypatch.delitem(sys.modules, "duel_rules", raising=False)
    exec(tests.read_text(), own := {})
    own["test_equal_bids_cancel_out"]()
    own["check_game"] = partial(check_game, matches=1)
    own["test_the_game_conforms"]()
    bots = []
    monkeypatch.setattr("arena_protocol.run", bots.append)
    exec(blocks("python")[1], {"__name__": "__main__"})
    records = [play([*bots, at_random], game="duel", seed=seed) for seed in range(8)]
    assert sum(record["seats"][0]["rank"] == 1 for record in records) >= 6
