"""The arena's own games pass the suite that any game can run, and a match treats them alike."""

import ast
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from random import Random

import pytest

from arena_protocol import IllegalAction, games
from arena_protocol.conformance import check_game, leaks
from arena_protocol.conformance.suite import Suite
from arena_protocol.games import GAME_NAMES, load_game
from arena_protocol.games.base import OBSERVER
from arena_protocol.replay import frames
from arena_protocol.wire import pack_act
from tests.protocol.matches import deal, random_match, wire

pytestmark = pytest.mark.parametrize("game", GAME_NAMES)
QUICK = {
    "startups": {"rounds": 1, "payment": "chips", "stall_turns": "auto"},
    "fund": {"years": 6, "preset": "classic", "turns_per_year": 1},
}
OTHERS = {
    "startups": [{"rounds": 4, "payment": "points", "stall_turns": 0}, {"stall_turns": 1000}],
    "fund": [{"years": 20, "preset": "pro"}, {"preset": "family", "turns_per_year": 12}],
}


def everything(state, players):
    return wire([state.legal(), [state.view(seat) for seat in (OBSERVER, *range(players))]])


def failed(game, seats, options):
    rules = replace(load_game(game), seats=range(seats, seats + 1), earlier=())
    usual = {option.name: option.default for option in rules.options}
    return [each for each in Suite(rules, usual | options).run(1) if each.status != "passed"]


def test_it_conforms_in_a_short_match(game, monkeypatch):
    monkeypatch.setattr(leaks, "_WORLDS", 40)
    assert failed(game, 3, QUICK[game]) == []


@pytest.mark.long
def test_it_conforms_at_every_size_and_under_every_version(game):
    report = check_game(game, matches=1, options=QUICK[game])
    assert {check.status for check in report.checks} == {"passed"}, str(report)


@pytest.mark.long
def test_it_conforms_under_every_option(game, monkeypatch):
    monkeypatch.setattr(leaks, "_WORLDS", 40)
    for options in OTHERS[game]:
        assert failed(game, load_game(game).seats[0], QUICK[game] | options) == []


def test_its_rules_use_only_public_names(game):
    package = import_module(f"arena_protocol.games.{game}")
    used = {
        (node.module, each.name)
        for path in Path(package.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("arena_protocol")
        if not node.module.startswith(package.__name__)
        for each in node.names
    }
    public = {("arena_protocol.games", name) for name in games.__all__}
    assert ("arena_protocol.games", "Game") in used
    assert used <= public | {("arena_protocol", "games")}


def test_another_seed_gives_another_deal(game):
    assert len({everything(deal(game, 4, seed).state, 4) for seed in range(3)}) == 3


def test_frames_show_a_seat_what_its_messages_did(game):
    played = random_match(game)
    messages = [message for message, _ in played.sent[1][1:]]
    shown = frames(played.record, 1)
    assert [frame.number for frame in shown] == list(range(len(shown)))
    assert [e for f in shown for e in f.events] == [e for m in messages for e in m["events"]]
    before_own_moves = [shown[f.number - 1].view for f in shown[1:] if f.move["seat"] == 1]
    assert before_own_moves == [message["view"] for message in messages[:-1]]


@pytest.mark.parametrize("action", [None, 0, "draw", [], {}, {"kind": "cheat"}, {"kind": ["x"]}])
def test_an_illegal_action_changes_nothing(game, action):
    match = deal(game, 3, 0)
    before = everything(match.state, 3)
    with pytest.raises(IllegalAction):
        match.play(match.state.to_act, action, 500.0)
    assert everything(match.state, 3) == before
    assert (match.move_index, match.banks) == ((0, 0), [5000] * 3)


@pytest.mark.parametrize("players", [3, 4, 6])
def test_a_packed_request_has_the_bytes_of_the_plain_one(game, players):
    for seed in range(4):
        plain, packed = (deal(game, players, seed, {"startups": {}}.get(game)) for _ in range(2))
        rng = Random(seed)
        while (seat := plain.state.to_act) is not None:
            assert pack_act(packed.act_message(seat, True)) == wire(plain.act_message(seat))
            action = rng.choice([each for each in plain.state.legal() if each["kind"] != "offer"])
            plain.play(seat, action, 0.0)
            packed.play(seat, action, 0.0)


def test_unknown_keys_of_an_action_are_dropped(game):
    state = deal(game, 3, 0).state
    assert state.check({**state.legal()[0], "mood": "bold"}) == state.legal()[0]


def test_a_stand_in_finishes_a_faulted_seat_which_ranks_last(game):
    for seed in range(4):
        record = random_match(game, 5, seed, faults={1: 0, 3: 4}).record
        ranks = [seat["rank"] for seat in record["seats"]]
        assert ranks[1] == ranks[3] == 4
        assert min(ranks) == 1
        assert max(ranks[0], ranks[2], ranks[4]) <= 3
        moves = [move for played in record["rounds"] for move in played["moves"]]
        own = [sum(m["seat"] == s and "stand_in" not in m for m in moves) for s in (1, 3)]
        assert own == [0, 3]
        kinds = {move["action"]["kind"] for move in moves if "stand_in" in move}
        assert kinds
        assert not kinds & load_game(game).stand_in_skips


def test_when_all_fault_all_tie(game):
    record = random_match(game, 3, faults={0: 0, 1: 2, 2: 1}).record
    assert [seat["rank"] for seat in record["seats"]] == [1, 1, 1]


def test_only_time_beyond_the_allowance_leaves_the_bank(game):
    match = deal(game, 3, 0)
    match.play(match.state.to_act, match.state.legal()[0], 100.0)
    seat = match.state.to_act
    match.play(seat, match.state.legal()[0], 350.0)
    assert match.banks == [4750 if other == seat else 5000 for other in range(3)]
