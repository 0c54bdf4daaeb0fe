from collections import Counter

import pytest

from arena_protocol.games.base import OBSERVER
from arena_protocol.games.startups import CARDS
from tests.protocol.matches import deal, random_match
from tests.protocol.startups.positions import legal, market, play, position

FRESH = """
    10  gbf  -
    10  ooh  -
    10  hee  -
"""
HIPPO_CHIP = """
    2   hhe  H
    10  ooh  -
    10  hee  -
"""


@pytest.mark.parametrize("players", range(3, 8))
def test_the_set_up(players):
    view = deal("startups", players, 0).state.view(OBSERVER)
    assert list(CARDS.values()) == [5, 6, 7, 8, 9, 10]
    assert [len(hand) for hand in view["hands"]] == [3] * players
    assert (len(view["removed"]), view["deck"]) == (5, 40 - 3 * players)
    assert (view["coins"], view["market"], view["to_act"]) == ([10] * players, [], 0)
    assert view["stall_limit"] == 3 * players


def test_a_records_cards_are_the_removed_then_the_hands_then_the_deck():
    played = random_match("startups", 3)
    cards = played.record["rounds"][0]["cards"]
    assert Counter(cards) == CARDS
    for seat, sent in enumerate(played.sent):
        assert Counter(sent[1][0]["view"]["hand"]) == Counter(cards[5 + 3 * seat : 8 + 3 * seat])
    assert played.sent[0][2][0]["events"][0]["company"] == cards[14]


def test_a_turn_is_a_take_then_a_placing_and_play_goes_up_the_seats():
    state = position(FRESH, deck="eggg")
    assert legal(state) == "draw"
    assert play(state, "draw").view(0)["hand"] == ["giraffe", "bowwow", "flamingo", "elephant"]
    assert state.to_act == 0
    assert play(state, "invest b").to_act == 1
    assert play(state, "draw, invest o, draw, invest h").to_act == 0


def test_drawing_puts_a_coin_on_each_open_card_only():
    state = play(position(HIPPO_CHIP, market="e1 h0 o0 h3"), "draw")
    assert market(state) == "e2 h0 o1 h3"
    assert state.view(0)["coins"] == [0, 10, 10]


def test_drawing_needs_the_coins():
    assert legal(position(HIPPO_CHIP, market="e0 o0 g0")) == "take 0, take 1, take 2"


def test_a_chip_closes_its_cards_to_its_holder_alone():
    state = position(HIPPO_CHIP, market="h5 e0")
    assert legal(state) == "draw, take 1"
    assert legal(play(state, "take 1, invest e")) == "draw, take 0"


def test_with_no_coins_and_only_closed_cards_drawing_is_free():
    assert legal(position(HIPPO_CHIP.replace("2", "0"), market="h0 h1")) == "draw"


def test_taking_brings_the_coins_and_keeps_the_market_in_order():
    state = play(position(FRESH, market="e1 h4 o2"), "take 1, discard g")
    assert market(state) == "e1 o2 g0"
    assert state.view(0)["coins"] == [14, 10, 10]


def test_no_card_of_the_company_just_taken_may_be_discarded():
    state = play(position(FRESH, market="g0"), "take 0")
    assert legal(state) == "invest g, invest b, invest f, discard b, discard f"
    play(state, "invest b, draw, invest o, draw, invest h, draw")
    assert "discard g" in legal(state)


def test_four_of_the_company_just_taken_must_be_invested():
    assert legal(play(position(FRESH.replace("gbf", "eee"), market="e0"), "take 0")) == "invest e"


def test_after_a_draw_any_card_may_be_placed_whatever_the_chips():
    state = play(position(HIPPO_CHIP, deck="og"), "draw")
    assert legal(state) == "invest o, invest h, invest e, discard o, discard h, discard e"


def test_a_chip_goes_to_the_first_investor_and_moves_only_for_strictly_more():
    state = position(FRESH.replace("gbf", "hbf").replace("ooh", "hhh"), deck="g" * 9)
    assert play(state, "draw, invest h").view(0)["chips"]["hippo"] == 0
    # Seat 1 draws level on the table; its two more in hand do not count.
    assert play(state, "draw, invest h").view(0)["chips"]["hippo"] == 0
    play(state, "draw, invest e, draw, invest b, draw, invest h")
    assert state.view(0)["chips"]["hippo"] == 1
    chips = [e for e in state.news(2) if e["kind"] == "chip" and e["company"] == "hippo"]
    assert [(event["seat"], event["previous"]) for event in chips] == [(0, None), (1, 0)]


def test_a_drawn_card_is_told_only_to_its_seat():
    state = play(position(FRESH, market="o0", deck="eg"), "draw")
    assert state.news(0) == [{"kind": "draw", "seat": 0, "paid": 1, "company": "elephant"}]
    assert state.news(1) == [{"kind": "draw", "seat": 0, "paid": 1, "company": None}]


def test_a_card_from_the_market_is_known_until_one_of_its_company_is_placed():
    state = play(position(FRESH, market="g0", deck="e" * 9), "take 0, invest b")
    assert state.view(1)["known"] == [["giraffe"], [], []]
    play(state, "draw, invest o, draw, invest h, draw, discard g")
    assert "giraffe" in state.view(0)["hand"]
    assert state.view(1)["known"] == [[], [], []]


def test_the_round_ends_when_the_last_cards_drawer_has_placed():
    state = play(position(FRESH, market="e0 e0", deck="g"), "take 0, invest g, draw")
    assert (state.to_act, state.view(0)["deck"]) == (1, 0)
    play(state, "discard g")
    assert (state.to_act, state.view(0)["phase"], state.legal()) == (None, "over", [])


def test_at_the_stall_limit_a_taker_must_invest():
    state = play(position(FRESH, market="e0", limit=2), "take 0, discard g, take 0, discard o")
    assert state.view(2)["stall"] == 2
    assert legal(play(state, "take 0")) == "invest o, invest h, invest e"
    assert play(state, "invest o").view(0)["stall"] == 0


def test_a_draw_ends_a_stall_and_may_be_followed_by_a_discard():
    state = play(position(FRESH, market="e0", stall=9), "draw, discard b")
    assert state.view(0)["stall"] == 0


def test_an_investment_resets_the_stall_count():
    assert play(position(FRESH, market="e0", stall=5), "take 0, invest b").view(0)["stall"] == 0


@pytest.mark.parametrize("stall_turns", ["auto", 0, 25])
def test_players_who_stall_all_they_can_still_finish(stall_turns):
    state = deal("startups", 3, 0, {"rounds": 1, "stall_turns": stall_turns}).state
    stalls = []
    while state.to_act is not None and len(stalls) < 10_000:
        state.apply(state.legal()[-1])
        stalls.append(state.view(0)["stall"])
    assert state.to_act is None
    assert max(stalls) == (9 if stall_turns == "auto" else stall_turns)
