import pytest

from arena_protocol.games.fund import (
    SHOPS,
    STAGES,
    exit_price,
    growth_odds,
    growth_result,
    interest,
    next_stage,
    sale_value,
    shop_profit,
)
from arena_protocol.games.fund.formulas import revised_odds

CELLS = {
    "seed": {"fail": (-9, 5), "stall": (6, 7), "grow": (8, 11), "rocket": (12, 30)},
    "series_a": {"fail": (-9, 4), "stall": (5, 7), "grow": (8, 11), "acquired": (12, 30)},
    "series_b": {"fail": (-9, 3), "stall": (4, 7), "grow": (8, 10), "acquired": (11, 30)},
    "growth": {"fail": (-9, 2), "stall": (3, 7), "acquired": (8, 9), "ipo": (10, 30)},
}


@pytest.mark.parametrize(("stage", "result"), [(s, r) for s in CELLS for r in CELLS[s]])
def test_every_cell_of_the_growth_table(stage, result):
    low, high = CELLS[stage][result]
    totals = [total for total in range(-9, 31) if growth_result(stage, total) == result]
    assert totals == list(range(low, high + 1))


def test_growth_odds_count_the_36_throws():
    ways = {"fail": 10, "stall": 11, "grow": 14, "rocket": 1}
    assert growth_odds("seed") == {result: count / 36 for result, count in ways.items()}
    assert growth_odds("growth", 8) == {"ipo": 1.0}


def test_a_bot_cannot_spoil_the_odds_for_the_rules():
    growth_odds("seed").clear()
    assert growth_odds("seed")


def test_where_each_result_leads():
    assert [next_stage(stage, "grow") for stage in STAGES[:3]] == list(STAGES[1:])
    assert next_stage("seed", "rocket") == "series_b"
    assert next_stage("growth", "stall") == "growth"
    assert {next_stage("growth", result) for result in ("fail", "acquired", "ipo")} == {None}


def test_growing_makes_a_good_secret_likelier():
    # A Seed grows on 10, 14 and 18 of the 36 throws, for secrets of -1, 0 and +1.
    odds = revised_odds([1 / 3] * 3, "seed", 0, "grow")
    assert odds == pytest.approx([10 / 42, 14 / 42, 18 / 42])
    assert revised_odds([1 / 3] * 3, "seed", 0, "rocket") == pytest.approx([0, 1 / 4, 3 / 4])


def test_the_shops():
    assert {space: (*shop, shop.price - shop.loan) for space, shop in SHOPS.items()} == {
        3: ("Sunny Bakery", 20, 4, 15, 5),
        9: ("Bubbles Car Wash", 30, 6, 22, 8),
        15: ("Spoke & Pedal Bikes", 40, 8, 30, 10),
        21: ("Slice Pizza Co.", 50, 10, 37, 13),
    }


@pytest.mark.parametrize(
    ("weather", "expected"),
    [("normal", [2, 2, 3, 4]), ("boom", [2, 2, 3, 4]), ("winter", [3, 4, 6, 7])],
)
def test_interest(weather, expected):
    assert [interest(shop.loan, weather) for shop in SHOPS.values()] == expected


def test_interest_rounds_half_up_where_round_would_not():
    assert interest(25, "normal") == 3


@pytest.mark.parametrize(
    ("weather", "outright", "on_loan"),
    [
        ("winter", [16, 24, 32, 40], [1, 2, 2, 3]),
        ("normal", [24, 36, 48, 60], [9, 14, 18, 23]),
        ("boom", [32, 48, 64, 80], [17, 26, 34, 43]),
    ],
)
def test_sale_values(weather, outright, on_loan):
    assert [sale_value(shop.profit, 0, weather) for shop in SHOPS.values()] == outright
    assert [sale_value(shop.profit, shop.loan, weather) for shop in SHOPS.values()] == on_loan


def test_winter_halves_profit_rounding_down():
    assert [shop_profit(7, weather) for weather in ("winter", "normal", "boom")] == [3, 7, 7]


@pytest.mark.parametrize(
    ("weather", "prices"), [("winter", [3, 8, 20]), ("normal", [6, 16, 40]), ("boom", [9, 24, 60])]
)
@pytest.mark.parametrize(("long_shot", "times"), [(False, 1), (True, 2)])
def test_exits(weather, prices, long_shot, times):
    paid = [exit_price(stage, "acquired", weather, long_shot) for stage in STAGES[1:]]
    assert paid == [price * times for price in prices]
    assert exit_price("growth", "ipo", weather, long_shot) == 50 * times
    assert exit_price("growth", "fail", weather, long_shot) == 0
