"""What a game gets without writing it, and what counts as its own failure."""

import json
import pickle
from dataclasses import replace
from enum import IntEnum

import pytest

from arena_protocol import IllegalAction, play
from arena_protocol.conformance.playing import Trial, play_trial
from arena_protocol.games import OBSERVER, Game, GameError, State
from arena_protocol.record import RecordError, parse_record
from arena_protocol.replay import frames
from tests.plugged import plug_in
from tests.protocol.matches import random_match


def at_random(turn):
    return turn.random.choice(turn.legal)


class Suit(IntEnum):
    HEARTS = 1


class OneMove(State):
    def __init__(self, players, options, key):
        self.to_act, self.played, self.round = 0, [], 7

    def legal(self):
        return [{"kind": "go", "to": (1, 2), "suit": Suit.HEARTS, "stake": 2.0}]

    def apply(self, action):
        self.played.append(action)
        self.to_act = None

    def view(self, seat):
        return {"played": self.played}

    def scores(self):
        return (True, False)


def trial(**changes):
    rules = type("Changed", (OneMove,), changes)
    return Trial(Game(name="one", title="One", seats=range(2, 3), deal=rules), 2, {}, 0)


def test_the_rules_get_their_own_objects_and_everyone_else_plain_copies():
    match = trial().deal()
    before = match.state.view(0)
    match.play(0, {"kind": "go", "to": [1, 2], "suit": 1, "stake": 2}, 0.0)
    assert repr(match.state.rules.played) == repr(match.state.rules.legal())
    assert before == {"played": []}
    (only,) = match.record("none")["rounds"]
    assert (
        repr(only["moves"][0]["action"]) == "{'kind': 'go', 'to': [1, 2], 'suit': 1, 'stake': 2.0}"
    )
    assert repr([only["first"], only["scores"], only["order"]]) == "[0, [1, 0], [0, 1]]"


def test_a_move_is_hidden_from_other_seats_unless_it_is_public(monkeypatch):
    plug_in(monkeypatch)
    for game, shown in (("highcard", False), ("tictactoe", True)):
        record = random_match(game, 2).record
        move = {"kind": "move", "seat": 0, "action": record["rounds"][0]["moves"][0]["action"]}
        assert [frames(record, seat)[1].events for seat in (OBSERVER, 0)] == [[move], [move]]
        assert frames(record, 1)[1].events == [move if shown else move | {"action": None}]


def test_a_record_of_16_seats_replays_from_its_key_and_from_no_other(monkeypatch):
    plug_in(monkeypatch)
    record = parse_record(json.dumps(play([at_random] * 16, game="highcard", seed=1)).encode())
    assert frames(record)[-1].view["won"] == record["rounds"][0]["scores"]
    for key, cause in (("00" * 32, "not legal"), ("00", "deal_key"), (None, "deal_key")):
        record["rounds"][0]["deal_key"] = key
        with pytest.raises(RecordError, match=cause):
            frames(record)


def refuse(self, action):
    raise IllegalAction("no")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"apply": refuse}, r"apply\(\) raised IllegalAction: no"),
        ({"apply": lambda *_: exit(3)}, "raised SystemExit"),
        ({"apply": lambda self, _: setattr(self, "to_act", 2)}, "to_act is 2"),
        ({"__init__": lambda *_: None}, "no attribute 'to_act'"),
        ({"scores": [0, 0]}, "`scores` hides the method"),
        ({"scores": State.scores}, "needs a method scores"),
        ({"scores": lambda _: [1]}, "not a list of 2 numbers"),
        ({"ranks": lambda _: ["a", "b"]}, "not a list of 2 numbers"),
        ({"legal": lambda _: [0, 1]}, 'dicts with a text as "kind"'),
        ({"legal": lambda _: iter([{"kind": "go"}])}, "not plain data"),
        ({"view": lambda *_: "board"}, "is no dict"),
        ({"view": lambda *_: {"big": 2**70}}, "not plain data"),
        ({"news": lambda *_: None}, r"news\(\) gave None"),
        ({"check": refuse}, "of a legal action raised IllegalAction"),
        ({"check": lambda *_: 1 / 0}, "of a legal action raised ZeroDivisionError"),
        ({"outcome": lambda _: []}, "round is 7"),
    ],
)
def test_a_broken_interface_is_the_games_failure(changes, words):
    with pytest.raises(GameError, match=f"^One failed .*{words}"):
        play_trial(trial(**changes))


def test_a_score_too_large_to_average_is_refused_only_in_a_game_for_score():
    rules = type("Rich", (OneMove,), {"scores": lambda _: [-1e200, 0]})
    game = {"name": "one", "title": "One", "seats": range(2, 3), "deal": rules}
    play_trial(Trial(Game(**game), 2, {}, 0))
    with pytest.raises(GameError, match="the limit is 1,000,000,000,000 either way"):
        play_trial(Trial(Game(**game, objective="score"), 2, {}, 0))


@pytest.mark.parametrize("action", [None, {"kind": "go", "to": 5}, {"to": [1], "junk": b"\0"}])
def test_a_bot_cannot_void_a_match_through_a_careless_check(action):
    match = trial(check=lambda self, action: action["to"][0] and action).deal()
    with pytest.raises(IllegalAction):
        match.play(0, action, 0.0)


def test_a_check_cannot_change_the_action_that_it_was_sent():
    """Equal answers are decoded once, and so are one object."""
    legal = [{"kind": "go", "to": [1]}]
    changes = {"legal": lambda _: legal, "check": lambda _, sent: sent["to"].pop() and legal[0]}
    sent = {"kind": "go", "to": [1]}
    assert trial(**changes).deal().state.check(sent) == sent == {"kind": "go", "to": [1]}


@pytest.mark.parametrize("value", [True, 1.0, Suit.HEARTS, "1"])
def test_an_equal_value_of_another_type_is_illegal(value):
    state = trial(legal=lambda _: [{"kind": "go", "to": 1}]).deal().state
    assert state.check({"kind": "go", "to": 1}) == {"kind": "go", "to": 1}
    with pytest.raises(IllegalAction):
        state.check({"kind": "go", "to": value})


def test_a_failure_carries_its_traceback_between_processes(monkeypatch):
    plug_in(monkeypatch)
    with pytest.raises(
        GameError, match=r"Faulty failed on move 3, {.*pick.*} by seat 0: apply"
    ) as caught:
        play([at_random] * 2, game="faulty")
    assert (
        'raise ZeroDivisionError("planted")' in pickle.loads(pickle.dumps(caught.value)).traceback
    )


def test_a_match_may_end_on_its_last_allowed_move():
    short = trial()
    assert play_trial(replace(short, game=replace(short.game, max_moves=1))).record


def test_a_stand_in_with_no_other_action_plays_one_that_it_avoids():
    short = trial()
    short = replace(short, game=replace(short.game, stand_in_skips=frozenset({"go"})))
    assert play_trial(short, {0: 0}).record["rounds"][0]["moves"][0]["stand_in"]
