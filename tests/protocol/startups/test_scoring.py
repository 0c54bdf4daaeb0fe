import json
from pathlib import Path

import pytest

from arena_protocol.games.startups import COMPANIES, scoring
from tests.protocol.startups.positions import play, position

CASES = json.loads(Path(__file__).with_name("settlements.json").read_text())


def ending(seats, moves="draw, discard g", **settings):
    """The round_end event after the last card, a giraffe, is drawn and thrown away."""
    state = play(position(seats, **{"deck": "g"} | settings), moves)
    return next(event for event in state.news(0) if event["kind"] == "round_end")


@pytest.mark.parametrize("payment, key", [("chips", "points"), ("points", "points_option")])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_settlements(case, payment, key):
    shares = [[held.get(company, 0) for company in COMPANIES] for held in case["shares"]]
    assert scoring.settle(case["coins"], shares, payment)[0] == case[key]


@pytest.mark.parametrize("payment, points", [("chips", [19, 8, 9]), ("points", [19, 4, 7])])
def test_hands_join_portfolios_and_beat_the_chip(payment, points):
    seats = """
        10  eee  e
        10  bbb  Ee
        10  ffe  -
    """
    event = ending(seats, payment=payment)
    assert event["points"] == points
    assert event["coins"] == [10, 10, 10]
    assert event["payments"] == [
        {"company": "elephant", "payer": 1, "leader": 0, "shares": 2},
        {"company": "elephant", "payer": 2, "leader": 0, "shares": 1},
    ]


def test_a_chip_breaks_no_tie():
    seats = """
        10  bbb  Hh
        10  ffh  h
        10  ooh  -
    """
    assert ending(seats)["payments"] == []


def test_coins_left_on_the_market_count_for_nobody():
    seats = """
        5  bbb  -
        5  fff  -
        5  ooo  -
    """
    assert ending(seats, market="e15")["points"] == [4, 5, 5]


def test_equal_points_go_to_more_shares_collected_on():
    seats = """
        14  bbe  -
        10  fee  -
        7   ooo  -
    """
    event = ending(seats)
    assert (event["points"], event["order"]) == ([13, 13, 7], [1, 0, 2])


def test_then_to_whoever_moved_most_recently_at_every_place():
    seats = """
        10  bbb  -
        10  fff  -
        10  ooo  -
        10  hhh  -
    """
    assert ending(seats)["order"] == [0, 3, 2, 1]
    assert ending(seats, "draw, invest b, draw, invest f", deck="bf")["order"] == [1, 0, 3, 2]


def test_the_last_placed_opens_a_fresh_round():
    seats = """
        12  bbb  B
        3   fff  -
        20  ooo  -
        5   hhh  -
    """
    state = play(position(seats, market="e2 e0", deck="g", rounds=4), "draw, discard g")
    view = state.view(0)
    assert (view["round"], view["first"], view["to_act"]) == (1, 1, 1)
    assert (view["totals"], view["orders"]) == ([1, -1, 2, 0], [[2, 0, 3, 1]])
    assert (view["coins"], view["market"], view["deck"]) == ([10] * 4, [], 28)
    assert set(view["chips"].values()) == {None}
    assert not any(count for held in view["portfolios"] for count in held.values())


def test_at_three_seats_everyone_earns_or_loses():
    assert scoring.awards([2, 0, 1]) == [1, -1, 2]


@pytest.mark.parametrize(
    "rounds, a_earns, b_earns",
    [
        pytest.param("bacde bacde cadeb cabde", [1, 1, 1, 1], [2, 2, -1, 0], id="total"),
        pytest.param("acbde cbade cdabe cbade", [2, 0, 0, 0], [0, 1, 0, 1], id="most +2s"),
        pytest.param("cabde cdbea cdabe cdbae", [1, -1, 0, 0], [0, 0, 0, 0], id="most +1s"),
        pytest.param("bacde abcde cdbae cdabe", [1, 2, 0, 0], [2, 1, 0, 0], id="round four"),
    ],
)
def test_series_tie_breaks(rounds, a_earns, b_earns):
    """Each round is spelt best first. Player a must beat b from either seat."""
    for seating in ("abcde", "bacde"):
        orders = [[seating.index(player) for player in order] for order in rounds.split()]
        a, b = seating.index("a"), seating.index("b")
        assert [scoring.awards(order)[a] for order in orders] == a_earns
        assert [scoring.awards(order)[b] for order in orders] == b_earns
        final = scoring.series_order(orders)
        assert final.index(a) < final.index(b)


def test_a_single_round_ranks_every_place_as_the_round_did():
    assert scoring.series_order([[3, 6, 1, 5, 0, 4, 2]]) == [3, 6, 1, 5, 0, 4, 2]
