"""A bot can import a plug-in's rules, and nothing that lies around them."""

import pytest

from arena.errors import Unfit
from arena.model.match import Block, casual_spec
from arena.play.block import play_block
from arena.sandbox.launcher import Sandbox
from arena.sandbox.selftest import require_hidden
from arena.sandbox.spec import SandboxSpec
from arena.settings import Settings
from tests.plugged import plug_in, write_plugin
from tests.table import bots_python, log_of, stored

RULES = """
from arena_protocol.games import Game, State

MARK = "the arena's"

class Once(State):
    def __init__(self, players, options, key):
        self.to_act = 0
    def legal(self):
        return [{"kind": "pass"}]
    def apply(self, action):
        self.to_act = None
    def view(self, seat):
        return {}
    def scores(self):
        return [0, 0]

GAME = Game(name="once", title="Once", seats=range(2, 3), deal=Once)
"""
LOOKS_AROUND = """
import os, sys
from arena_protocol import run
from arena_protocol.games import load_game
import once

def act(turn):
    print(once.MARK, once.MARK == "its own" or load_game(turn.game).title, file=sys.stderr)
    around = turn.params["around"]
    for attempt in (f"os.listdir({around!r})", f"open({around!r} + '/secret.py')", "import secret"):
        try:
            exec(attempt)
            print("reached", file=sys.stderr)
        except (PermissionError, ModuleNotFoundError):
            print("denied", file=sys.stderr)
    return turn.legal[0]

run(act)
"""


def first_seat(sandbox, game, bot):
    block = Block(0, Settings().config(game), (casual_spec("seed", [bot, bot]),))
    return play_block(sandbox, block)[0].record["seats"][0]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """As an editable install has it: the rules beside other files, in a folder on the path."""
    folder = tmp_path / "checkout"
    write_plugin(monkeypatch, folder, "once", RULES)
    (folder / "secret.py").write_text("")
    return folder


@pytest.mark.parametrize(("separate", "package"), [(False, True), (True, False)])
def test_a_bot_imports_the_rules_alone(checkout, tmp_path, separate, package):
    if package:
        (checkout / "once").mkdir()
        (checkout / "once.py").rename(checkout / "once" / "rules.py")
        (checkout / "once" / "__init__.py").write_text("from once.rules import *")
    spec = SandboxSpec()
    if separate:  # Its stale copy must not be the one that bots get.
        spec = SandboxSpec(python=bots_python(tmp_path / "env", once="MARK = 'stale'")[0])
    bot = stored(tmp_path / "bots", {"bot.py": LOOKS_AROUND}, around=str(checkout))
    with Sandbox(spec) as sandbox:
        said = log_of(first_seat(sandbox, "once", bot))
    assert said.splitlines() == ["the arena's Once", "denied", "denied", "denied"]


def test_a_bots_own_module_of_that_name_comes_first(checkout, tmp_path):
    files = {"bot.py": LOOKS_AROUND, "once.py": "MARK = 'its own'"}
    with Sandbox(SandboxSpec()) as sandbox:
        seat = first_seat(sandbox, "once", stored(tmp_path / "bots", files, around=str(checkout)))
    assert log_of(seat).startswith("its own")


def test_the_rules_are_out_of_reach_again_in_another_game(checkout, tmp_path, monkeypatch):
    plug_in(monkeypatch)
    bot = stored(tmp_path / "bots", {"bot.py": LOOKS_AROUND}, around=str(checkout))
    with Sandbox(SandboxSpec()) as sandbox:
        assert first_seat(sandbox, "once", bot)["fault"] is None
        assert "No module named 'once'" in first_seat(sandbox, "tictactoe", bot)["fault"]["message"]


def test_a_home_inside_the_rules_is_refused(checkout, tmp_path):
    (checkout / "once").mkdir()
    (checkout / "once.py").rename(checkout / "once" / "__init__.py")
    with Sandbox(SandboxSpec()) as sandbox, pytest.raises(Unfit, match="read as the rules of once"):
        require_hidden(sandbox, checkout / "once" / ".arena")
        first_seat(sandbox, "once", stored(tmp_path / "bots", {"bot.py": LOOKS_AROUND}))
