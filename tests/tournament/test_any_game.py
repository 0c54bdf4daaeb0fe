"""Two seats, sixteen seats, draws, no chance, and games that come and go."""

from collections import Counter

import pytest

from arena import Arena, InvalidInput, NotFound
from arena.model.history import block_and_rotation, serial_of, tournament_serials
from tests.plugged import plug_in

pytestmark = pytest.mark.usefixtures("shared_sandbox")
TWO = {"game": "tictactoe", "workers": 1}
LAST = "from arena_protocol import run\nrun(lambda turn: turn.legal[-1])"
ONLY_FIRST = (
    "from arena_protocol import run\nrun(lambda turn: turn.legal[0 * (1 // (1 - turn.seat))])"
)
# Each plays a list of cells. Two that take their cells in the order DRAWS share the board.
IN_ORDER = """
    from arena_protocol import run

    def act(turn):
        return min(turn.legal, key=lambda action: turn.params["cells"].index(str(action["cell"])))

    run(act)
"""
DRAWS = "cells 408217635"


@pytest.fixture
def home(arena, monkeypatch):
    plug_in(monkeypatch)
    return Arena(arena.home)


def enrol(home, arena, name, *source, game="tictactoe", **flags):
    return home.submit(arena.write(f"{name}.py", *source), game=game, no_check=True, **flags)


@pytest.mark.parametrize("seats", [2, 8, 9, 16])
def test_serial_numbers_keep_schedule_order_at_any_size(seats):
    places = [(block, turn) for block in (0, 1, 2, 50_000_000) for turn in range(seats)]
    serials = [serial_of(7, *place, seats) for place in places]
    assert serials == sorted(set(serials))
    assert list(map(block_and_rotation, serials)) == places
    first, last = tournament_serials(7)
    assert first <= serials[0] and serials[-1] <= last


def test_random_alone_is_told_how_to_get_company(home):
    with pytest.raises(InvalidInput, match=r"(?s)at least 2 seats, and there is 1 bot") as refusal:
        home.tournament(**TWO)
    assert "submit sample:random --name random2 --game tictactoe" in str(refusal.value)
    home.submit("sample:random", name="random2", game="tictactoe")
    assert {row.bot for row in home.tournament(repeats=1, **TWO)} == {"random", "random2"}


def test_two_seats_are_the_default_where_they_must_be_and_both_are_played_alike(home, arena):
    enrol(home, arena, "first")
    arena.write("arena.toml", "[schedule]\nseats = 5")  # For Startups, the file's own game.
    settings, said = arena.folder / "arena.toml", []
    home.tournament(repeats=5, settings=settings, progress=said.append, **TWO)
    assert Counter(row.seats[0].bot for row in home.matches()) == {"first": 5, "random": 5}
    assert not any("shrink" in str(each) or "copies" in str(each) for each in said)
    assert home.tournament(dry_run=True, **TWO).matches_per_bot["first@1"] == 1000


def test_a_dry_run_leaves_out_the_copies_that_the_ladder_foretells(home, arena):
    enrol(home, arena, "first")
    enrol(home, arena, "last", LAST)
    home.tournament("first", "last", repeats=16, **TWO)
    foreseen = home.tournament("first", "last", dry_run=True, **TWO).matches
    home.tournament("first", "last", **TWO)
    assert foreseen == home.tournaments()[-1].matches == 18


@pytest.mark.long
def test_sixteen_seats_are_stored_ranked_and_verified(home, arena):
    for number in range(13):
        enrol(home, arena, f"bot{number}", game="highcard")
    # A seat that faults at a table of sixteen has the largest rank that is stored.
    enrol(home, arena, "broken", "raise SystemExit", game="highcard")
    with pytest.raises(InvalidInput, match="2 to 16 seats, not 17"):
        home.tournament(game="highcard", seats=17)
    rows = home.tournament(game="highcard", seats=16, repeats=1, options={"cards": 1})
    assert [row.matches for row in rows] == [16] * 16
    assert (rows[-1].bot, rows[-1].mean_place) == ("broken", 16)
    assert home.verify().problems == [] and len(home.matches()) == 16


@pytest.mark.long
def test_copies_of_one_match_are_called_so(home, arena):
    enrol(home, arena, "first"), enrol(home, arena, "last", LAST)
    assert home.compare("first", "last", matches=16, **TWO).repeated == 14  # Of 2 seatings.
    assert home.compare("first", "random", matches=16, seed=1, **TWO).repeated == 0


def test_in_a_comparison_a_draw_is_half_a_win(home, arena):
    enrol(home, arena, "drawer", IN_ORDER, params={"cells": DRAWS})
    assert [seat["rank"] for seat in home.match("drawer", "drawer", game="tictactoe")["seats"]] == [
        1,
        1,
    ]
    found = home.compare("drawer", "drawer", against="drawer", matches=4, **TWO)
    assert found.mean_place == {"new": 1.5, "old": 1.5} and found.margin == 0.05


def test_check_tries_both_seats(home, arena):
    found = home.check(arena.write("white.py", ONLY_FIRST), game="tictactoe")
    assert [(each.seat, bool(each.fault)) for each in found.tables] == [(0, False), (1, True)]


@pytest.mark.long
def test_a_home_serves_its_other_games_when_one_is_gone(arena, monkeypatch):
    home, quick = Arena(arena.home), {"rounds": 1, "repeats": 1, "seats": 3, "workers": 1}
    home.tournament("miser", "collector", "random", **quick)
    with monkeypatch.context() as installed:
        plug_in(installed)
        enrol(home, arena, "broken", "raise SystemExit")
        before = home.tournament(repeats=1, **TWO)
        enrol(home, arena, "first", game="faulty")
        with pytest.raises(Exception, match="game is at fault"):
            home.tournament(game="faulty", workers=1)
    gone = r"The game \w+ is not installed. Install toy.games 1.0"

    assert home.leaderboard(game="tictactoe") == before
    assert [row.game for row in home.ladders()] == ["startups", "tictactoe", "faulty"]
    assert [row.bot for row in home.bots(game="tictactoe")] == ["broken", "random"]
    assert home.bots("broken").profile and len(home.matches(game="tictactoe")) == 2
    assert "Install toy" in arena.run("matches", "--faults").stdout
    assert "Install toy" in arena.run("disqualify", "broken", "--reason", "copied").stdout
    assert home.reinstate("broken").matches == 2
    for needs_it in (
        lambda: home.tournament(**TWO),
        lambda: home.tournament(resume=True),
        lambda: home.replay(game="tictactoe"),
        lambda: home.debug(home.matches(game="tictactoe")[0].id, seat=0),
        lambda: home.site(arena.folder / "gone", game="tictactoe"),
    ):
        with pytest.raises(NotFound, match=gone):
            needs_it()

    settings = arena.write("other.toml", 'game = "tictactoe"')
    home.tournament("miser", "collector", "random", game="startups", settings=settings, **quick)
    home.report(arena.folder / "report"), home.site(arena.folder / "site")
    found = home.verify()
    assert found.ok and len(found.not_checked) == 1
    assert "2 matches" in found.not_checked[0] and "Install toy" in found.not_checked[0]
    arena.sql("UPDATE result SET rank = 3 - rank WHERE position >> 36 = 2")
    assert any("the result of seat 0" in problem for problem in home.verify().problems)
    assert home.reveal(3, abandon=True).tournament == 3
