from copy import deepcopy

import pytest

from arena_protocol import IllegalAction
from arena_protocol.games.fund import GAME, bundle, offer
from tests.protocol.fund.scenes import (
    PASS,
    act,
    cash,
    events,
    give_shop,
    kinds,
    land,
    new_table,
    office,
)

SWAP = offer(2, bundle(5, {1: 2}, [3]), bundle(1, {4: 1}, [9]))


def market(preset="classic"):
    table = new_table(3, preset)
    table.startups[1]["shares"], table.startups[4]["shares"] = [2, 0, 0], [1, 0, 1]
    give_shop(table, 0, 3, loan=True, upgrades=1)
    give_shop(table, 2, 9)
    return table


def test_an_accepted_offer_moves_cash_shares_and_shops_both_ways():
    table = market()
    state = office(table)
    state.apply(state.check(SWAP))
    assert (state.to_act, state.view(2)["mover"], state.view(2)["offer"]) == (2, 0, SWAP)
    assert kinds(state) == {"accept", "refuse"}
    act(state, "accept")
    assert cash(state) == [36, 40, 44]
    assert (table.startups[1]["shares"], table.startups[4]["shares"]) == ([0, 0, 2], [2, 0, 0])
    assert table.shops[3] == {"space": 3, "owner": 2, "profit": 5, "upgrades": 1, "loan": 15}
    assert table.shops[9]["owner"] == 0
    assert state.to_act == 1
    assert (
        events(state, "accept", seat=1)[0]["get"]["shares"][0]["name"] == table.startups[4]["name"]
    )


def test_a_refused_offer_only_spends_the_office_move():
    refused, passed = office(market()), office(market())
    refused.apply(refused.check(SWAP))
    act(refused, "refuse")
    passed.apply(PASS)
    assert refused.view(-1) == passed.view(-1)


def test_no_offers_in_family_or_outside_the_office():
    assert "offer" not in kinds(office(market("family")))
    with pytest.raises(IllegalAction, match="family preset has no trades"):
        office(market("family")).check(SWAP)
    with pytest.raises(IllegalAction, match="Office Move"):
        land(market(), 7).check(SWAP)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"to": 0}, "not another seat"),
        ({"to": 3}, "not another seat"),
        ({"to": -1}, "not another seat"),
        ({"to": True}, "not another seat"),
        ({"give": None}, "not a map"),
        ({"give": {}}, "cash None"),
        ({"give": bundle(41)}, "0 to 40"),
        ({"get": bundle(41)}, "seat 2 can pay"),
        ({"give": bundle(-1)}, "0 to 40"),
        ({"give": bundle(1.0)}, "whole number"),
        ({"give": bundle(True)}, "whole number"),
        ({"give": bundle(shares={1: 3})}, "holds 2"),
        ({"give": bundle(shares={1: 0})}, "holds 2"),
        ({"get": bundle(shares={1: 1})}, "holds 0"),
        ({"give": bundle(shares={2: 1})}, "not a startup"),
        ({"give": bundle(shares={True: 1})}, "not a startup"),
        ({"give": bundle() | {"shares": [{"space": 1, "count": 2}] * 2}}, "twice"),
        ({"give": bundle() | {"shares": [{}] * 11}}, "at most 10"),
        ({"give": bundle(shops=[9])}, r"owns \[3\]"),
        ({"give": bundle(shops=[3.0])}, r"owns \[3\]"),
        ({"give": bundle(shops=[3, 3])}, "each once"),
        ({"give": bundle(), "get": bundle()}, "empty"),
    ],
)
def test_an_offer_that_cannot_be_honoured_is_illegal(change, complaint):
    with pytest.raises(IllegalAction, match=complaint):
        office(market()).check(SWAP | change)


def test_a_shop_cannot_be_listed_twice_by_an_owner_of_two():
    table = market()
    give_shop(table, 0, 15)
    with pytest.raises(IllegalAction, match="each once"):
        office(table).check(offer(1, bundle(shops=[3, 3]), bundle()))


def test_a_seat_in_debt_can_still_sell():
    table = market()
    table.funds[0]["cash"] = -4
    sale = offer(1, bundle(shares={1: 1}), bundle(9))
    assert office(table).check(sale) == sale


def test_the_checked_offer_is_a_clean_copy_in_board_order():
    lots = [{"space": 4, "count": 1, "name": "x"}, {"space": 1, "count": 1}]
    given = offer(1, {"cash": 0, "shares": lots, "shops": [], "why": 1}, bundle(3)) | {"plea": ""}
    checked = office(market()).check(given)
    given["get"]["cash"] = 30
    assert checked == offer(1, bundle(shares={1: 1, 4: 1}), bundle(3))


def test_ready_made_offers_are_at_face_value():
    assert [action for action in office(market()).legal() if action["kind"] == "offer"] == [
        offer(2, bundle(1), bundle(shares={4: 1})),
        offer(1, bundle(shares={4: 1}), bundle(1)),
        offer(2, bundle(36), bundle(shops=[9])),
        offer(1, bundle(shops=[3]), bundle(15)),
    ]


@pytest.mark.parametrize("owner", [0, 1, None])
@pytest.mark.parametrize("asset", ["cash", "share", "shop"])
def test_a_seat_is_asked_exactly_when_it_could_compose_an_offer(owner, asset):
    table = new_table()
    for books in table.funds:
        books.update(cash=0, scouts=0)
    if owner is not None and asset == "cash":
        table.funds[owner]["cash"] = 1
    elif owner is not None and asset == "share":
        table.startups[1]["shares"][owner] = 1
    elif owner is not None:
        give_shop(table, owner, 3)
    state = office(table)
    asked = not events(state, "roll")
    assert asked == (owner is not None)
    if asked:
        assert state.check(state.legal()[-1])["kind"] == "offer"


def test_the_stand_in_neither_offers_nor_accepts():
    assert GAME.stand_in_skips == {"offer", "accept"}


JUNK = [
    None,
    True,
    False,
    -2,
    -1,
    0,
    1,
    2,
    4,
    10,
    0.5,
    1.0,
    float("nan"),
    float("inf"),
    "",
    "1",
    b"1",
]
JUNK += [[], [None], [1], [3, 3], [[]], [{}], [{"space": 1}], {}, {"space": 1, "count": 1}]
JUNK += [
    {"cash": 1},
    {"cash": 1, "shares": [], "shops": []},
    {"cash": [], "shares": {}, "shops": 0},
]
PLACES = [
    ("kind",),
    ("to",),
    ("give",),
    ("give", "cash"),
    ("get", "shares"),
    ("get", "shares", 0),
    ("give", "shares", 0, "space"),
    ("give", "shares", 0, "count"),
    ("get", "shops"),
    ("give", "shops", 0),
]


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_junk_in_an_offer_is_refused_or_leaves_a_sound_trade(place):
    for junk in JUNK:
        try_junk(place, junk)


def try_junk(place, junk):
    action = inner = deepcopy(SWAP)
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = junk
    state = office(market())
    before = state.view(-1)
    try:
        checked = state.check(action)
    except IllegalAction:
        assert state.view(-1) == before
        return
    state.apply(checked)
    act(state, "accept")
    assert sum(cash(state)) == 120
    assert min(min(each["shares"]) for each in state.view(-1)["startups"]) == 0
