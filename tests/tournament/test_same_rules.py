"""A plug-in whose matches do not replay is never rated, and the cause is named."""

import shlex
import shutil

import pytest

from arena import Arena, HostError, InvalidInput
from arena.cli.app import build_app
from tests.command import FIRST_MOVE_BOT
from tests.plugged import write_plugin

pytestmark = pytest.mark.usefixtures("shared_sandbox")
RULES = """
import random
from arena_protocol.games import Chance, Game, State

class Draw(State):
    def __init__(self, players, options, key):
        self.to_act, self.points, self.luck = 0, [], Chance(key)

    def legal(self):
        return [{"kind": "draw"}]

    def apply(self, action):
        self.points.append(self.luck.randrange(10**9))
        self.to_act = None if self.to_act else 1

    def view(self, seat):
        return {}

    def scores(self):
        return self.points

GAME = Game(name="lots", title="Lots", seats=range(2, 3), deal=Draw)
"""
CHANGED = RULES.replace("10**9", "10**6")
SHORT = {"game": "lots", "repeats": 2, "workers": 1}
CAUSE = "rules of lots were changed, and its rules_version was not"


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source):
        shutil.rmtree(tmp_path / "packages", ignore_errors=True)
        write_plugin(monkeypatch, tmp_path / "packages", "lots", source)

    return install


@pytest.fixture
def home(arena, install):
    install(RULES)
    home = Arena(arena.home)
    home.submit(arena.write("first.py", FIRST_MOVE_BOT), game="lots", no_check=True)
    return home


@pytest.mark.long
def test_changed_rules_are_refused_and_named_until_they_get_a_version(home, arena, install):
    home.tournament(**SHORT)
    install(CHANGED)
    for call in (
        lambda: home.tournament(**SHORT),
        lambda: home.site(arena.folder / "site", game="lots"),
        lambda: home.replay(html=arena.folder / "match.html"),
    ):
        with pytest.raises(InvalidInput, match=CAUSE):
            call()
    (problem,) = home.verify().problems
    assert problem.startswith("4 unaltered matches cannot be replayed") and CAUSE in problem
    assert len(home.tournaments()) == 1

    install(RULES + CHANGED.replace("deal=Draw", "deal=Draw, rules_version=2, earlier=(GAME,)"))
    home.tournament(**SHORT)
    home.tournament(**SHORT, options={"rules_version": 2})
    assert home.verify().ok


def test_a_tournament_is_not_resumed_under_changed_rules(home, install):
    def stop(progress):
        if progress.done and home.matches():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        home.tournament(**SHORT | {"repeats": 20}, progress=stop)
    install(CHANGED)
    with pytest.raises(InvalidInput, match=CAUSE):
        home.tournament(resume=True, workers=1)


def test_chance_from_outside_the_key_is_the_games_failure(home, install):
    install(RULES.replace("Chance(key)", "random.Random()"))
    with pytest.raises(HostError, match=r"(?s)game is at fault.*arena games check lots"):
        home.tournament(**SHORT)
    assert not home.matches()


def test_a_failure_names_its_action_and_a_command_that_repeats_it(
    home, arena, install, monkeypatch
):
    install(RULES.replace("self.points.append(", "{}.pop("))
    with pytest.raises(HostError, match=r"on move 1, {'kind': 'draw'} by seat 0") as failure:
        home.match("first", "random", game="lots")
    first, *_, last = str(failure.value).splitlines()
    monkeypatch.setenv("ARENA_HOME", str(arena.home))
    words = shlex.split(last.partition("again: arena ")[2])
    with pytest.raises(HostError) as again:
        build_app(words)(words, standalone_mode=False)
    assert first.partition("KeyError: ")[2].split(".")[0] in str(again.value)  # The number drawn.
