"""Tournaments in which neither the game nor some bots use chance."""

import sqlite3
from collections import Counter
from contextlib import closing
from itertools import permutations

import pytest

from arena import Arena
from arena.live.ladder import LiveLadder
from arena.model.repeats import Repeats
from arena.tournament.further import further_tables
from arena.tournament.plan import Plan
from arena.workspace import Workspace
from arena_leaderboard.ranking import Strengths
from arena_leaderboard.results import Results
from tests.live.opened import opened, workspace
from tests.live.virtual import OwnLane
from tests.plugged import plug_in
from tests.table import OwnRunner

pytestmark = pytest.mark.usefixtures("shared_sandbox")
TWO = {"game": "tictactoe", "workers": 1}
MOVES = {
    "first": "turn.legal[0]",
    "last": "turn.legal[-1]",
    "middle": "turn.legal[len(turn.legal) // 2]",
    "seldom": "turn.legal[-1 if turn.random.random() < 0.03 else 0]",
}


@pytest.fixture
def home(arena, monkeypatch):
    plug_in(monkeypatch)
    return with_bots(arena, arena.home)


def with_bots(arena, path):
    home = Arena(path)
    for name, move in MOVES.items():
        source = f"from arena_protocol import run\nrun(lambda turn: {move})"
        home.submit(arena.write(f"{name}.py", source), game="tictactoe", no_check=True)
    return home


def pairs(home, **which):
    return Counter(" ".join(sorted(s.bot for s in row.seats)) for row in home.matches(**which))


def figures(rows):
    return [(row.bot, row.mu, row.sigma, row.matches) for row in rows]


def test_copies_change_no_rating_and_are_skipped_in_the_next_tournament_too(home):
    once = home.tournament("first", "last", repeats=1, **TWO)
    said = []
    rows = home.tournament("first", "last", repeats=500, progress=said.append, **TWO)
    assert figures(rows) == figures(once)
    # 16 turns prove it, and the 32nd, 64th, 128th and 256th ask again.
    assert any("Skipped 960 matches" in str(each) for each in said)
    home.tournament("first", "last", repeats=7, **TWO)
    assert [(row.matches, row.finished) for row in home.tournaments()] == [
        (2, True),
        (40, True),
        (6, True),
    ]
    assert figures(home.leaderboard(tournament=3)) == figures(once)
    assert home.verify().problems == []


@pytest.mark.parametrize("length", [{"time": "1h"}, {"until_settled": True}])
def test_an_open_ended_tournament_ends_when_only_copies_are_left(home, length):
    rows = home.tournament("first", "last", "middle", **length, **TWO)
    assert max(pairs(home).values()) <= 20 and not any(row.provisional for row in rows)
    assert home.verify().problems == []


def test_the_live_ladder_rests_when_only_copies_are_left(home, arena):
    home.retire("seldom")
    settings, states = arena.write("arena.toml", 'game = "tictactoe"\nsamples = false'), []
    with opened(arena.home, settings) as contest, workspace(arena.home, settings) as space:
        ladder = LiveLadder(contest, OwnLane(space.pool()), states.append, pytest.fail)
        for _ in range(40):
            ladder.step()
        assert "is idle" in states[-1] and len(pairs(home)) == 3
        assert sum(pairs(home).values()) < 150
    assert not any(row.provisional for row in home.leaderboard())


class Many(OwnRunner):
    """Holds five blocks and ends the newest first. It is interrupted after `lasts` blocks."""

    capacity = 5

    def __init__(self, sandbox, lasts):
        super().__init__(sandbox)
        self._held, self._lasts = [], lasts

    def submit(self, block):
        self._held.append(block)

    def collect(self):
        self._lasts -= 1
        if self._lasts < 0:
            raise KeyboardInterrupt
        self._block = self._held.pop()
        return super().collect()


@pytest.mark.long
def test_neither_workers_nor_interruptions_change_what_is_skipped(home, arena, monkeypatch):
    request = ("first", "last", "middle", "random"), {"repeats": 14, "seed": "s", **TWO}
    rows = home.tournament(*request[0], **request[1])
    assert (pairs(home)["first last"], pairs(home)["first random"]) == (16, 28)

    other, pool = with_bots(arena, arena.folder / "other"), Workspace.pool
    monkeypatch.setattr(Workspace, "pool", lambda space, _=None: Many(pool(space).sandbox, 11))
    with pytest.raises(KeyboardInterrupt):
        other.tournament(*request[0], **request[1])
    while not other.tournaments()[0].finished:
        assert other.verify().problems == []
        try:
            assert figures(other.tournament(resume=True)) == figures(rows)
        except KeyboardInterrupt:
            continue
    assert [row.id for row in other.matches()] == [row.id for row in home.matches()]


def test_a_bot_that_has_once_varied_plays_on(home):
    home.tournament("seldom", "last", repeats=24, seed="s", **TWO)
    assert pairs(home) == {"last seldom": 48}


def test_the_same_moves_on_other_cards_are_no_copies(home, arena):
    game = {"game": "openspiel:kuhn_poker"}
    for name in ("first", "last"):
        home.submit(arena.folder / f"{name}.py", no_check=True, **game)
    rows = home.tournament("first", "last", repeats=20, seed="s", **game)
    assert [row.matches for row in rows] == [40, 40]


def test_bots_in_doubt_get_other_opponents_when_their_neighbours_are_spent():
    """Only bot 5 uses chance, and it shares an owner with bot 2."""
    plan, repeats = Plan((1, 2, 3, 4, 5), (None, "o", None, None, "o"), (3,), None), Repeats()
    for seating in [*permutations((1, 2, 3, 4), 3)] * 4:
        repeats.add(seating, 1, 20)

    def chosen(*doubts):
        return further_tables(plan, Strengths(Results.of([]), ()), repeats, doubts, 6, bytes(32))

    tables = chosen(1, 0, 0, 0, 0)
    assert len(tables) == 6 and all({0, 4} <= {*table} and 1 not in table for table in tables)
    assert chosen(0, 1, 0, 0, 0) == []


def test_verify_names_a_block_that_was_skipped_without_cause(home, arena):
    home.tournament("first", "random", repeats=3, seed="s", **TWO)
    with closing(sqlite3.connect(arena.home / "arena.db")) as sqlite, sqlite:
        sqlite.execute("UPDATE block SET size = 0 WHERE number = 2")
    assert any("block 2 was skipped, though" in each for each in home.verify().problems)
