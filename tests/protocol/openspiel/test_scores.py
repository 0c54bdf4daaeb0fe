"""OpenSpiel's games for score: which they are, many hands, faults, and values that are known."""

import json
import re
from fractions import Fraction
from itertools import permutations, product
from math import sqrt
from statistics import fmean, stdev

import pytest

from arena_protocol import OptionError, play
from arena_protocol.conformance import check_game
from arena_protocol.conformance.playing import Trial, play_trial
from arena_protocol.games import load_game
from arena_protocol.games.openspiel import spiel_state
from arena_protocol.record import RecordError, parse_record
from arena_protocol.replay import conversation, frames
from arena_protocol.scoring import counted_scores

KUHN, LEDUC = "openspiel:kuhn_poker", "openspiel:leduc_poker"
FOR_PLACE = """chess go connect_four backgammon liars_dice goofspiel matrix_rps blotto maedn
    dots_and_boxes chinese_checkers(players=3) misere(game=nim()) python_tic_tac_toe"""
FOR_SCORE = """kuhn_poker leduc_poker universal_poker hearts bridge skat gin_rummy bargaining
    first_sealed_auction matrix_pd backgammon(scoring_type=enable_gammons)
    dots_and_boxes(utility_margin=True) goofspiel(returns_type=total_points)
    repeated_game(num_repetitions=9,stage_game=matrix_rps()) python_iterated_prisoners_dilemma"""


def at_random(turn):
    return turn.random.choice(turn.legal)


@pytest.mark.parametrize(("names", "objective"), [(FOR_PLACE, "place"), (FOR_SCORE, "score")])
def test_well_known_games_have_their_objective(names, objective):
    found = {name: load_game(f"openspiel:{name}").objective for name in names.split()}
    assert found == dict.fromkeys(found, objective)


# Kuhn's equilibrium in which the first player bluffs a third of its jacks: the chance of a bet or a
# call, by what was played so far and then by card.
THIRD = Fraction(1, 3)
EQUILIBRIUM = {"": (THIRD, 0, 1), "p": (THIRD, 0, 1), "b": (0, THIRD, 1), "pb": (0, 2 * THIRD, 1)}


def chance_of_a_bet(view):
    card, played = view["information_state"][0], view["information_state"][1:]
    return EQUILIBRIUM[played][int(card)]


def equilibrium(turn):
    return turn.legal[turn.random.random() < chance_of_a_bet(turn.view)]


def test_the_first_seat_of_kuhn_poker_loses_exactly_an_eighteenth():
    def value(state):
        if state.to_act is None:
            return Fraction(state.scores()[0])
        bet, total = chance_of_a_bet(state.view(state.to_act)), 0
        for action, share in zip(state.legal(), (1 - bet, bet), strict=True):
            (after := state.copy()).apply(action)
            total += share * value(after)
        return total

    deals = [[{"chance": list(cards)}] for cards in permutations(range(3), 2)]
    assert sum(value(load_game(KUHN).restore(2, {}, deal)) for deal in deals) / 6 == -THIRD / 6


@pytest.mark.long
def test_so_does_the_first_position_in_real_play_and_the_seats_come_out_even():
    records = [
        play([equilibrium] * 2, game=KUHN, options={"hands": 1000}, seed=seed) for seed in range(16)
    ]
    hands = [hand for record in records for hand in record["rounds"]]
    first = [hand["scores"][hand["first"]] for hand in hands]
    margin = 2.5 * stdev(first) / sqrt(len(first))
    assert margin < 1 / 36 and fmean(first) == pytest.approx(-1 / 18, abs=margin)
    assert fmean(counted_scores(each)[0] for each in records) / 1000 == pytest.approx(0, abs=margin)


STRATEGIES = {
    "cooperate": lambda theirs: "C",
    "defect": lambda theirs: "D",
    "tit for tat": lambda theirs: theirs[-1:] or "C",
    "grudge": lambda theirs: "D" if "D" in theirs else "C",
    "alternate": lambda theirs: "DC"[len(theirs) % 2],
}
# Ten rounds. Both get 5 for cooperating and 1 for defecting. A lone defector gets 10, against 0.
PAY_OFFS = {
    ("tit for tat", "tit for tat"): [50, 50],
    ("defect", "defect"): [10, 10],
    ("cooperate", "defect"): [0, 100],
    ("tit for tat", "defect"): [9, 19],
    ("tit for tat", "alternate"): [50, 50],
    ("grudge", "alternate"): [54, 14],
    ("cooperate", "alternate"): [25, 75],
}


def remembered(turn):
    """This game shows only the last round."""
    last = re.findall("Cooperate|Defect", turn.view["observation"])
    turn.memory["theirs"] = turn.memory.get("theirs", "") + (last[1 - turn.seat][0] if last else "")
    return turn.memory["theirs"]


DILEMMAS = {
    "repeated_game(stage_game=matrix_pd(),num_repetitions=10)": remembered,
    "python_iterated_prisoners_dilemma(max_game_length=10,termination_probability=0.0)": (
        lambda turn: turn.view["observation"].partition("op:")[2]
    ),
}


@pytest.mark.parametrize("game", DILEMMAS)
def test_classic_strategies_earn_their_exact_pay_offs_in_the_dilemma(game):
    def bot(name):
        return lambda turn: turn.legal["CD".index(STRATEGIES[name](DILEMMAS[game](turn)))]

    for (names, scores), step in product(PAY_OFFS.items(), (1, -1)):
        record = play(list(map(bot, names[::step])), game=f"openspiel:{game}", seed=1)
        assert counted_scores(record) == scores[::step], names


def test_a_bot_is_told_of_each_hand_and_takes_each_position_in_turn():
    game, turns = "openspiel:kuhn_poker(players=3)", []

    def act(turn):
        assert spiel_state(turn).current_player() == turn.view["position"]
        turn.history = turn.history[:]
        turns.append(turn)
        return at_random(turn)

    record = play([at_random, act, at_random], game=game, options={"hands": 6}, seed=1)
    assert [hand["first"] for hand in record["rounds"]] == [0, 1, 2, 0, 1, 2]
    assert {turn.view["hand"]: turn.view["position"] for turn in turns} == dict(
        enumerate([1, 0, 2, 1, 0, 2])
    )
    for turn in turns:
        hand, before = turn.view["hand"], record["rounds"][: turn.view["hand"]]
        begun = [event["hand"] for event in turn.history if event["kind"] == "hand"]
        ended = [event["scores"] for event in turn.history if event["kind"] == "hand_end"]
        assert begun == list(range(hand + 1)) and ended == [each["scores"] for each in before]
        assert turn.view["totals"][1] == sum(scores[1] for scores in ended)
        assert {event["seat"] for event in turn.history if event["kind"] == "move"} <= {1}
        card = record["rounds"][hand]["chance"][turn.view["position"]]
        assert turn.view["seat"] == 1 and turn.view["information_state"][0] == str(card)


def test_one_hand_is_the_match_that_it_always_was():
    one = play([at_random] * 2, game=LEDUC, options={"hands": 1}, seed=1)
    assert one == play([at_random] * 2, game=LEDUC, seed=1) and one["options"] == {}
    assert conversation(one, 0)[1].message["view"].keys() == {
        *("seat", "observation", "information_state")
    }
    with pytest.raises(OptionError, match="Unknown option 'hands'"):
        play([at_random] * 2, game="openspiel:chess", options={"hands": 2})


def test_each_hand_has_the_same_cards_whatever_was_played_before():
    def cards(index):
        bots = [lambda turn: turn.legal[index]] * 2
        record = play(bots, game=LEDUC, options={"hands": 20}, seed=1)
        return [hand["chance"][:2] for hand in record["rounds"]]

    assert cards(0) == cards(-1) and len(set(map(tuple, cards(0)))) > 8


def test_a_record_names_its_library_and_replays_every_hand():
    import pyspiel

    played = play([at_random] * 2, game=LEDUC, options={"hands": 4}, seed=1)
    record = parse_record(json.dumps(played).encode())
    assert record["library"] == f"open_spiel {pyspiel.__version__}"
    assert frames(record)[-1].view["totals"] == counted_scores(record)
    del record["rounds"][3]["chance"]
    record["library"] = "open_spiel 1.6"
    with pytest.raises(RecordError, match=r"round 4 has no list.*played by 'open_spiel 1\.6'"):
        frames(record)


def test_a_fault_costs_the_hands_from_there_on_and_pays_nobody():
    record = play_trial(Trial(load_game(LEDUC), 2, {"hands": 20}, 1), {0: 20}).record
    finished, hands = record["seats"][0]["fault"]["round"], record["rounds"]
    kept = sum(hand["scores"][0] for hand in hands[:finished])
    assert 5 < finished < 19 and counted_scores(record) == [
        kept - 13 * (20 - finished),
        sum(hand["scores"][1] for hand in hands),
    ]


@pytest.mark.long
@pytest.mark.parametrize(
    "name", ["leduc_poker", "python_kuhn_poker", "python_iterated_prisoners_dilemma"]
)
def test_one_hand_and_many_conform(name):
    report = check_game(f"openspiel:{name}", matches=6)
    assert report, str(report)
