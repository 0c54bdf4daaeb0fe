"""A game for score: what is declared, and that a fault is never better than playing on."""

from dataclasses import replace

import pytest

from arena_protocol import OptionError, play
from arena_protocol.conformance import check_game
from arena_protocol.conformance.playing import Trial, play_trial
from arena_protocol.games import GameError, load_game
from arena_protocol.scoring import counted_scores
from tests.plugged import write_plugin

DIGGING = """
from arena_protocol.games import Game, State

class Digging(State):
    '''Each seat digs 30 times. Only a seat that never changes its mind gets near the ends.'''
    def __init__(self, players, options, key):
        self.to_act, self.gold, self.moves = 0, [0, 0], 0
    def legal(self):
        return [{"kind": "dig", "gain": gain} for gain in (-2, 0, 3)]
    def apply(self, action):
        self.gold[self.to_act] += action["gain"]
        self.moves += 1
        self.to_act = None if self.moves == 60 else 1 - self.to_act
    def view(self, seat):
        return {}
    def scores(self):
        return self.gold
%s
GAME = Game(name="%s", title="Digging", seats=range(2, 3), deal=Digging, objective="score", %s)
"""


@pytest.fixture
def digging(tmp_path, monkeypatch):
    def install(fields="", methods=""):
        write_plugin(monkeypatch, tmp_path, "digging", DIGGING % (methods, "digging", fields))
        return load_game("digging")

    return install


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"objective": "chips"}, 'Give "place"'),
        ({"lowest_score": "-5"}, "Give a finite number"),
        ({"lowest_score": float("-inf")}, "Give a finite number"),
    ],
)
def test_a_bad_declaration_is_refused(fields, cause):
    with pytest.raises(OptionError, match=cause):
        replace(load_game("startups"), **fields)


def test_the_arenas_own_games_are_for_places():
    assert [load_game(name).objective for name in ("startups", "fund")] == ["place", "place"]


@pytest.mark.parametrize(
    ("fields", "lowest"),
    [("lowest_score=-70", -70), ("lowest_score=lambda players, _: -40 * players", -80), ("", -60)],
)
def test_a_fault_scores_the_lowest_and_the_others_keep_their_own(digging, fields, lowest):
    record = play_trial(Trial(digging(fields), 2, {}, 1), {0: 5}).record
    stand_in, other = record["rounds"][0]["scores"]
    assert stand_in > 0 and counted_scores(record) == [lowest, other]


def test_a_lowest_score_that_is_too_high_lifts_nobody(digging):
    record = play_trial(Trial(digging("lowest_score=100"), 2, {}, 1), {0: 5}).record
    assert counted_scores(record)[0] == min(record["rounds"][0]["scores"])


@pytest.mark.parametrize(
    ("fields", "status", "said"),
    [
        ("lowest_score=-60", "passed", "No score was below"),
        ("lowest_score=-59", "failed", "A seat scored -60, and lowest_score is -59"),
        ("lowest_score=lambda *_: None", "failed", "gave None, not a number"),
        ("", "not checked", "a search finds: -60 at 2 seats"),
    ],
)
def test_the_suite_checks_the_lowest_score(digging, fields, status, said):
    digging(fields)
    check = next(each for each in check_game("digging", matches=1).checks if each.name == "scores")
    assert check.status == status and said in check.detail


def test_the_rounds_of_a_game_for_score_must_add_up(digging):
    digging(methods="    def outcome(self): return [dict(first=0, scores=[1, 0], order=[0, 1])]")
    with pytest.raises(GameError, match="give each round only what it added"):
        play([lambda turn: turn.legal[0]] * 2, game="digging")
