"""OpenSpiel's games, in this process: names, refusals, chance, and what a seat may know."""

import json
import re
from collections import Counter
from fractions import Fraction
from random import Random

import pytest

from arena_protocol import OptionError, play
from arena_protocol.games import OBSERVER, IllegalAction, load_game
from arena_protocol.games.openspiel import FAMILY, spiel_state
from arena_protocol.record import RecordError, parse_record
from arena_protocol.replay import conversation, frames
from benchmarks.openspiel import DRAWS, FIRST_WINS, MANUAL

SIMULTANEOUS = ["blotto", "goofspiel", "laser_tag", "markov_soccer", "matrix_rps", "oshi_zumo"]
SIMULTANEOUS += ["python_dynamic_routing", "python_iterated_prisoners_dilemma"]
SECRET_OPENINGS = ["battleship", "cribbage", "dark_chess", "dark_hex", "first_sealed_auction"]
SECRET_OPENINGS += ["hearts", "latent_ttt", "phantom_go", "phantom_ttt"]


def spiel(name):
    return load_game(f"openspiel:{name}")


def deal(name, key=1):
    return spiel(name).deal(spiel(name).seats[0], {}, bytes([key]) * 32)


def at_random(turn):
    return turn.random.choice(turn.legal)


def played(name, bot=at_random, seed=1):
    return play([bot] * spiel(name).seats[0], game=f"openspiel:{name}", seed=seed)


def test_the_manual_counts_the_games_that_are_listed():
    count = len(FAMILY.members())
    assert count >= 70 and f"hosts {count} games" in MANUAL.read_text()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("blackjack", "one player"),
        ("pathfinding", "one player"),
        ("hanabi", "cooperative"),
        ("trade_comm", "cooperative"),
        ("tarok", "a record could not hold the outcomes"),
        ("mfg_garnet", "mean-field"),
        ("python_mfg_predator_prey", "mean-field"),
        ("python_ant_foraging", "cooperative"),
        ("python_hangman", "one player"),
        ("python_pokerkit_wrapper", "another library, pokerkit"),
        ("chat_game", "prompts for a language model"),
        ("python_kuhn", "Did you mean python_kuhn_poker"),
        ("efg_game", "read from a file"),
        ("zerosum", "changes another game"),
        ("misere(game=catch())", "catch cannot be hosted: it has one player"),
        ("misere", "needs a game"),
        ("tictactoe", "Did you mean tic_tac_toe"),
        ("poker", "one of kuhn_poker, leduc_poker"),
        ("go(size=9)", "no parameter 'size'. Allowed: board_size"),
        ("go(board_size=nine)", "Give a whole number"),
        ("go(board_size=9", "not the name of an OpenSpiel game"),
        ("go(board_size=99)", "OpenSpiel cannot play go"),
        ("bargaining(instances_file=x)", "names a file"),
    ],
)
def test_a_refusal_gives_its_reason(name, reason, capfd):
    with pytest.raises(OptionError, match=re.escape(reason)):
        spiel(name)
    assert capfd.readouterr() == ("", "")


def test_a_game_has_one_name_and_its_parameters_set_the_seats():
    assert spiel("go( komi = 7.5, board_size=9 )").name == "openspiel:go(board_size=9)"
    assert spiel("turn_based_simultaneous_game(game=blotto())").name == "openspiel:blotto"
    assert spiel("kuhn_poker(players=3)").seats == range(3, 4)


def test_random_tic_tac_toe_has_exactly_the_known_odds():
    known = {}

    def odds(state):
        rows = state.view(0)["observation"].split()
        columns = list(map("".join, zip(*rows, strict=True)))
        flips = [each[::step] for each in (rows, columns) for step in (1, -1)]
        board = min(tuple(row[::step] for row in each) for each in flips for step in (1, -1))
        if state.to_act is None:
            return Counter([tuple(state.ranks())])
        if board not in known:
            known[board], legal = Counter(), state.legal()
            for action in legal:
                (after := state.copy()).apply(action)
                for end, share in odds(after).items():
                    known[board][end] += Fraction(share, len(legal))
        return known[board]

    found = odds(deal("tic_tac_toe"))
    assert (float(found[1, 2]), float(found[1, 1])) == (FIRST_WINS, DRAWS)
    assert (f"{FIRST_WINS:.1%}", f"{DRAWS:.1%}") == ("58.5%", "12.7%")


def test_an_action_needs_no_text_but_cannot_have_a_wrong_one():
    state, action = deal("connect_four"), {"kind": "play", "id": 3, "text": "x3"}
    assert action in state.legal() and state.check({"kind": "play", "id": 3}) == action
    for wrong in ({"text": "x4"}, {"id": 7}, {"id": True}, {"kind": "chance"}):
        with pytest.raises(IllegalAction):
            state.check(action | wrong)


def test_chance_follows_from_the_seed_and_a_record_replays_from_its_own_outcomes():
    def chance(record):
        return record["rounds"][0]["chance"]

    record = parse_record(json.dumps(played("hearts")).encode())
    assert chance(record) == chance(played("hearts")) != chance(played("hearts", seed=2))
    shown = [event for frame in frames(record) for event in frame.events]
    assert [event["id"] for event in shown if event["kind"] == "chance"] == chance(record)
    chance(record)[2] = chance(record)[1]
    with pytest.raises(RecordError, match="chance outcome 3 is impossible"):
        frames(record)


def test_chance_keeps_its_weights():
    game, random = spiel("backgammon"), Random(1)
    doubles = rolls = 0
    while rolls < 1500:
        state = game.deal(2, {}, random.randbytes(32))
        while state.to_act is not None:
            state.apply({"id": random.choice(state.spiel.legal_actions())})
        for event in [each for each in state.news(OBSERVER) if each["kind"] == "chance"][1:]:
            rolls += 1
            doubles += bool(re.search(r"roll: (\d)\1", event["text"]))
    assert doubles / rolls == pytest.approx(1 / 6, abs=0.04)  # 6 of 21, if all were alike.


@pytest.mark.parametrize("name", [*SIMULTANEOUS, *SECRET_OPENINGS])
def test_the_next_seat_is_told_the_same_whatever_was_chosen_in_secret(name):
    def told(random):
        state = deal(name)
        first, chosen = state.to_act, []
        while state.to_act == first:
            chosen.append(random.choice(state.legal()[:8]))
            state.apply(chosen[-1])
        seat = state.to_act
        return str(chosen), str((seat, state.view(seat), state.news(seat), state.legal()))

    choices, messages = zip(*(told(Random(seed)) for seed in range(8)), strict=True)
    assert len(set(choices)) > 1 and len(set(messages)) == 1


@pytest.mark.parametrize("name", ["hearts", "battleship", "goofspiel", "leduc_poker", "sheriff"])
def test_a_seats_events_are_its_own_moves_alone(name):
    record = played(name)
    for seat in range(len(record["seats"])):
        own = [
            {"kind": "move", "seat": seat, "action": move["action"]}
            for move in record["rounds"][0]["moves"]
            if move["seat"] == seat
        ]
        sent = [each.message.get("events", []) for each in conversation(record, seat)]
        replayed = frames(record, seat)
        for events in (sent, [frame.events for frame in replayed]):
            assert [event for some in events for event in some] == own
        assert replayed[-1].view["observation"] == replayed[-1].view["information_state"] == ""


def test_a_seat_cannot_tell_where_the_other_cards_went():
    outcomes = played("hearts")["rounds"][0]["chance"]

    def first_message(chance):
        state = spiel("hearts").restore(4, {}, [{"chance": chance}])
        return state.view(0), state.news(0), state.legal()

    direction, own, second, third, *rest = outcomes
    assert first_message([direction, own, third, second, *rest]) == first_message(outcomes)
    assert first_message([direction, second, own, third, *rest]) != first_message(outcomes)


@pytest.mark.parametrize(
    ("name", "leak"),
    [
        ("dark_chess", r" [1-9]\d* \d+'|[+#]'"),
        ("dark_hex", r"\\n\d+\\n"),
        ("go_fish", "asked -3"),
        ("repeated_leduc_poker", "Cards "),
    ],
)
def test_the_known_leaks_of_the_librarys_texts_are_cut(name, leak):
    state, random, raw, shown = deal(name), Random(1), [], []
    while (seat := state.to_act) is not None and len(raw) < 60:
        raw.append(state.spiel.observation_string(seat))
        if name != "dark_chess":
            raw.append(state.spiel.information_state_string(seat))
        shown.append((state.view(seat), state.legal()))
        state.apply(random.choice(state.legal()))
    assert re.search(leak, str(raw)) and not re.search(leak, str(shown))


@pytest.mark.parametrize(
    "name", ["pig(winscore=10)", "kuhn_poker", "leduc_poker", "universal_poker", "liars_dice"]
)
def test_a_bot_gets_a_state_that_agrees_with_its_turn(name):
    guesses = []

    def act(turn):
        states = [spiel_state(turn) for _ in range(6)]
        for state in states:
            assert state.current_player() == turn.seat
            assert state.legal_actions() == [action["id"] for action in turn.legal]
        guesses.append(len({tuple(state.history()) for state in states}))
        return turn.legal[-1]

    played(name, act)
    assert (max(guesses) > 1) == ("pig" not in name)


def test_a_state_that_cannot_be_guessed_is_refused():
    with pytest.raises(OptionError, match=r"Read turn\.view instead"):
        played("hearts", spiel_state)


@pytest.mark.long
def test_every_listed_game_is_played_and_replayed():
    for name in FAMILY.members():
        record = parse_record(json.dumps(played(name)).encode())
        moves, game = record["rounds"][0]["moves"], spiel(name)
        scores = record["rounds"][0]["scores"]
        assert min(scores) >= game.lowest_score, name
        assert game.objective == "score" or set(scores) <= {-1, 0, 1}, name
        assert len(conversation(record, 0)) == 2 + sum(move["seat"] == 0 for move in moves), name
