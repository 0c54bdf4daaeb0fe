"""Ladders, records and unfinished tournaments keep the rules that they were played under."""

import shutil
from pathlib import Path

import pytest

from arena import Arena, InvalidInput, NotFound
from tests.plugged import write_plugin

pytestmark = pytest.mark.usefixtures("shared_sandbox")
SHORT = {"game": "fund", "options": {"years": 6, "preset": "pro", "turns_per_year": 2}}
RULES = """
from dataclasses import replace
from arena_protocol.games import Game, State

def rules(version):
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
            return [version, 1.5]
    return Game(name="once", title="Once", seats=range(2, 3), deal=Once, rules_version=version)

*earlier, newest = map(rules, VERSIONS)
GAME = replace(newest, earlier=tuple(earlier))
"""


def hearing(call, *words, **flags):
    said = []
    result = call(*words, **flags, progress=said.append)
    return result, "\n".join(map(str, said))


@pytest.mark.long
def test_an_old_home_stays_on_its_fund_ladder_until_it_is_moved(bare):
    shutil.unpack_archive(Path(__file__).parents[1] / "frozen" / "home-1.zip", bare.home)
    home = Arena(bare.home)
    rows, said = hearing(home.tournament, repeats=1, **SHORT)
    assert "stays on Fund rules 1" in said and "--set rules_version=3" in said
    assert "random is left out" in said
    assert {row.bot: row.matches for row in rows}["random"] == 4  # Its old matches still count.
    assert [each.rules_version for each in home.ladders() if each.game == "fund"] == [1]
    old = home.match("mixed", "venture", **SHORT)
    assert old["rules_version"] == 1

    moving = SHORT | {"options": SHORT["options"] | {"rules_version": 3}}
    assert "random" not in {row.bot for row in home.tournament(repeats=1, **moving)}
    new, said = hearing(home.match, "mixed", "venture", **SHORT)
    assert new["rules_version"] == 3 and "stays on" not in said
    assert [each.rules_version for each in home.ladders() if each.game == "fund"] == [1, 3]
    assert home.debug(old["id"], seat=0).verdict == "agrees"
    assert home.verify().problems == []


def test_a_new_home_plays_the_newest_rules_and_warns_of_random_by_name(arena):
    home = Arena(arena.home)
    short = SHORT | {"options": SHORT["options"] | {"turns_per_year": 1}, "seats": 2}
    _, said = hearing(home.tournament, "random", "mixed", repeats=1, **short)
    assert "Warning: random plays with trades on" in said and "rules_version=3" in said
    assert "random@1" not in home.compare("mixed", "venture", matches=2, **short).opponents
    with pytest.raises(InvalidInput, match="rules 4 are not installed"):
        home.match("mixed", "venture", game="fund", options={"rules_version": 4})
    settings = arena.write(
        "old.toml", 'game = "fund"\n[options]\nrules_version = 1\nyears = 6\nturns_per_year = 1'
    )
    assert home.match("mixed", "venture", settings=settings)["rules_version"] == 1


@pytest.mark.long
def test_an_unfinished_tournament_keeps_its_rules_through_an_upgrade(arena, monkeypatch):
    def install(*versions):
        folder = arena.folder / "-".join(map(str, versions))
        source = RULES.replace("VERSIONS", repr(versions))
        write_plugin(monkeypatch, folder, "once", source, version=f"{versions[-1]}.0")

    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    install(1)
    home = Arena(arena.home)
    home.submit(arena.write("first.py"), game="once", no_check=True)
    with pytest.raises(KeyboardInterrupt):
        home.tournament(game="once", repeats=4, workers=1, progress=interrupt)

    install(2)
    for needs_them in ({"resume": True}, {"game": "once"}):
        with pytest.raises(NotFound, match=r"rules 1 are not installed.*once 1\.0. Install that"):
            home.tournament(**needs_them)
    assert "rules 1 are not installed" in home.verify().not_checked[0]

    install(1, 2)
    home.tournament(resume=True, workers=1)
    assert [[seat.rank for seat in row.seats] for row in home.matches()] == [[2, 1]] * 8
    found = home.verify()
    assert found.problems == found.not_checked == []
