"""What the arena relies on in every game. A new game is tested here by being registered."""

import json
from random import Random

import msgpack
import pytest

from arena_protocol import IllegalAction
from arena_protocol.games import GAME_NAMES, load_game
from arena_protocol.games.base import OBSERVER
from arena_protocol.record import parse_record
from arena_protocol.replay import conversation, frames
from tests.protocol.matches import deal, random_match, wire

pytestmark = pytest.mark.parametrize("game", GAME_NAMES)


def positions(game, players, seed, every=1):
    """Yield the live state before every so many moves of a random match."""
    state, rng, moves = deal(game, players, seed).state, Random(seed), 0
    while state.to_act is not None:
        if moves % every == 0:
            yield state
        state.apply(rng.choice(state.legal()))
        moves += 1


def finish(state, seed):
    rng = Random(seed)
    while state.to_act is not None:
        state.apply(rng.choice(state.legal()))
    return wire([state.ranks(), state.view(OBSERVER), state.news(OBSERVER)])


def everything(state, players):
    return wire([state.legal(), [state.view(seat) for seat in (OBSERVER, *range(players))]])


def test_every_decision_has_distinct_legal_actions_that_pass_the_check(game):
    for players in load_game(game).seats:
        for state in positions(game, players, seed=players):
            legal = state.legal()
            assert legal
            assert len(set(map(wire, legal))) == len(legal)
            for action in legal:
                assert state.check(msgpack.unpackb(wire(action))) == action


def test_matches_end_under_every_listed_option_value(game):
    for option in load_game(game).options:
        for value in (*option.choices, *(option.between or ())[:1]):
            record = random_match(game, 3, options={option.name: value}).record
            assert record["options"][option.name] == value
            assert min(seat["rank"] for seat in record["seats"]) == 1


def test_messages_are_plain_msgpack_and_never_change_later(game):
    for sent in random_match(game, options={}).sent:
        for message, as_sent in sent:
            assert wire(message) == as_sent
            assert msgpack.unpackb(as_sent) == message


@pytest.mark.parametrize("faults", [{}, {0: 0, 2: 5}])
def test_a_record_survives_json_and_rebuilds_the_exact_messages(game, faults):
    for players, options in ((3, {}), (load_game(game).seats[-1], None)):
        played = random_match(game, players, seed=players, options=options, faults=faults)
        record = parse_record(json.dumps(played.record).encode())
        assert record == played.record
        for seat, sent in enumerate(played.sent):
            rebuilt = [wire(exchange.message) for exchange in conversation(record, seat)]
            assert rebuilt == [as_sent for _, as_sent in sent]


def test_frames_show_a_seat_what_its_messages_did(game):
    played = random_match(game)
    messages = [message for message, _ in played.sent[1][1:]]
    shown = frames(played.record, 1)
    assert [frame.number for frame in shown] == list(range(len(shown)))
    assert [e for f in shown for e in f.events] == [e for m in messages for e in m["events"]]
    before_own_moves = [shown[f.number - 1].view for f in shown[1:] if f.move["seat"] == 1]
    assert before_own_moves == [message["view"] for message in messages[:-1]]


def test_the_seed_decides_the_match(game):
    assert random_match(game, seed=1).record == random_match(game, seed=1).record
    first, second = (finish(deal(game, 4, seed).state, 0) for seed in (1, 2))
    assert first != second


def test_copies_are_independent(game):
    untouched = finish(deal(game, 4, 3).state, 3)
    for state in positions(game, 4, seed=3, every=25):
        before = everything(state, 4)
        assert everything(state.copy(), 4) == before
        assert finish(state.copy(), 9) == finish(state.copy(), 9)
        assert everything(state, 4) == before
    assert finish(state, 0) == untouched


def test_a_sample_gives_the_same_view_and_legal_actions_and_plays_to_the_end(game):
    rng = Random(0)
    for players in (3, 5):
        for count, state in enumerate(positions(game, players, seed=4)):
            seat = state.to_act
            view = msgpack.unpackb(wire(state.view(seat)))
            guess = load_game(game).sample(view, rng)
            assert guess.to_act == seat
            assert guess.view(seat) == view
            assert guess.legal() == state.legal()
            if count % 40 == 0:
                finish(guess, count)
                assert view == state.view(seat)


@pytest.mark.parametrize("action", [None, 0, "draw", [], {}, {"kind": "cheat"}, {"kind": ["x"]}])
def test_an_illegal_action_changes_nothing(game, action):
    match = deal(game, 3, 0)
    before = everything(match.state, 3)
    with pytest.raises(IllegalAction):
        match.play(match.state.to_act, action, 500.0)
    assert everything(match.state, 3) == before
    assert (match.move_index, match.banks) == ((0, 0), [5000] * 3)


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
