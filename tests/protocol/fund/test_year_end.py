import pytest

from arena_protocol.games.fund import all_shares
from tests.protocol.fund.scenes import (
    PASS,
    YEARS,
    act,
    cash,
    end_year,
    events,
    give_shop,
    new_table,
    set_stage,
    startup,
)


def first_roll(state, seat=-1):
    return events(state, "growth", seat)[0]["rolls"][0]


def test_open_shares_go_outside_and_dilute_the_holders():
    table = new_table()
    table.startups[1].update(shares=[1, 0], open=3)
    state = end_year(table)
    assert (startup(state, 1)["outside"], all_shares(startup(state, 1))) == (3, 16)
    assert first_roll(state)["sold_outside"] == 3


def test_shares_open_anew_by_stage():
    table = new_table()
    for space, stage in [(4, "series_a"), (5, "series_b"), (7, "growth")]:
        set_stage(table, space, stage)
    assert [each["open"] for each in end_year(table).view(0)["startups"][:4]] == [4, 3, 2, 2]


@pytest.mark.parametrize(
    ("dice", "luck", "weather", "boost", "result"),
    [
        ("34", {}, "normal", 0, "stall"),
        ("34", {}, "boom", 0, "grow"),
        ("34", {}, "normal", 1, "grow"),
        ("34", {"secrets": "3"}, "normal", 0, "grow"),
        ("33", {}, "normal", 0, "stall"),
        ("33", {}, "winter", 0, "fail"),
        ("33", {}, "normal", -1, "fail"),
        ("33", {"secrets": "1"}, "normal", 0, "fail"),
        ("33", {"long_shots": "1"}, "normal", 0, "fail"),
        ("33", {"flags": "6"}, "normal", 0, "stall"),
        ("44", {"secrets": "3"}, "boom", 2, "rocket"),
    ],
)
def test_what_counts_in_a_growth_roll(dice, luck, weather, boost, result):
    table = new_table(growth=dice, **luck)
    table.weather, table.startups[1]["boost"] = weather, boost
    assert first_roll(end_year(table))["result"] == result


def test_a_public_red_flag_counts_minus_two():
    table = new_table(flags="6")
    table.startups[1].update(flag="red", flag_public=True)
    roll = first_roll(end_year(table))
    assert (roll["modifier"], roll["result"]) == (-2, "fail")


def test_a_boost_lasts_one_roll_and_a_secret_for_life():
    table = new_table(secrets="31")
    table.startups[1]["boost"] = 2
    after = startup(end_year(table), 1)
    assert (after["boost"], after["secret"]) == (0, 1)


def test_a_failure_pays_nothing_shows_its_secret_and_is_replaced():
    table = new_table(growth="11", secrets="31", flags="16", long_shots="21")
    table.startups[1].update(shares=[2, 0], scouted_by=[0], vetted_by=[0])
    state = end_year(table)
    roll = first_roll(state, seat=1)
    assert (roll["result"], roll["secret"], roll["dice"]) == ("fail", 1, None)
    assert state.values() == [100, 100]
    new = startup(state, 1)
    assert (new["stage"], new["shares"], new["outside"], new["open"]) == ("seed", [0, 0], 0, 4)
    assert (new["secret"], new["flag"], new["long_shot"]) == (-1, "red", True)
    assert new["name"] != roll["name"]
    assert (startup(state, 1, seat=0)["secret"], startup(state, 1, seat=0)["flag"]) == (None, None)


def test_only_the_observer_sees_growth_dice():
    table = new_table()
    table.startups[1]["scouted_by"].append(0)
    state = end_year(table)
    seen = [
        (first_roll(state, seat)["dice"], first_roll(state, seat)["secret"]) for seat in (-1, 0, 1)
    ]
    assert seen == [([3, 4], 0), (None, 0), (None, None)]


@pytest.mark.parametrize(
    ("dice", "weather", "badge", "each"),
    [
        ("45", "winter", "2", 20),
        ("45", "normal", "2", 40),
        ("44", "boom", "2", 60),
        ("45", "normal", "1", 80),
        ("66", "winter", "2", 50),
        ("66", "normal", "1", 100),
    ],
)
def test_an_exit_pays_in_this_years_weather(dice, weather, badge, each):
    table = new_table(growth=dice, long_shots=badge, weather="6" if weather == "winter" else "1")
    table.weather = weather
    set_stage(table, 1, "growth")
    table.startups[1]["shares"] = [2, 1]
    state = end_year(table)
    assert cash(state) == [40 + 2 * each, 40 + each]
    assert table.funds[0]["distributed"] == 2 * each
    assert startup(state, 1)["stage"] == "seed"


@pytest.mark.parametrize(("dice", "price"), [("44", 3), ("66", 8)])
def test_a_follow_on_is_one_new_share_at_the_new_price(dice, price):
    table = new_table(growth=dice)
    table.startups[1].update(shares=[1, 0], open=3)
    state = end_year(table)
    assert state.legal() == [PASS, {"kind": "follow_on", "space": 1}]
    act(state, "follow_on", space=1)
    assert cash(state) == [40 - price, 40]
    assert (startup(state, 1)["shares"], all_shares(startup(state, 1))) == ([2, 0], 17)
    assert state.view(0)["year"] == 2


def test_follow_ons_go_in_turn_order_to_owners_who_can_pay():
    table = new_table(5)
    table.first, table.funds[4]["cash"] = 2, 2
    table.startups[1].update(shares=[1, 0, 1, 1, 1], boost=1)
    table.startups[4].update(shares=[0, 1, 0, 1, 0], boost=1)
    table.startups[5].update(shares=[1, 1, 1, 1, 1])
    state, asked = end_year(table), []
    while state.view(0)["phase"] == "follow_on":
        asked.append((state.view(0)["grown"][0], state.to_act))
        state.apply(PASS)
    assert asked == [(1, 2), (1, 3), (1, 0), (4, 3), (4, 1)]


def test_exits_can_pay_for_a_follow_on_but_shop_profit_comes_too_late():
    table = new_table(growth="66")
    set_stage(table, 1, "series_a")
    table.startups[1]["shares"] = [0, 1]
    table.startups[4].update(shares=[1, 1], boost=1)
    table.funds[0]["cash"] = table.funds[1]["cash"] = 0
    give_shop(table, 0, 21)
    state = end_year(table)
    assert state.to_act == 1
    act(state, "follow_on", space=4)
    told = [event["kind"] for event in state.news(0)]
    assert told[1:] == ["growth", "follow_on", "accounts", "year", "roll"]
    assert cash(state) == [10, 3]


@pytest.mark.parametrize(
    ("weather", "loan", "net"),
    [("normal", False, 7), ("boom", True, 5), ("winter", False, 3), ("winter", True, -1)],
)
def test_shops_pay_profit_less_interest_before_the_weather_turns(weather, loan, net):
    table = new_table(weather="6" if weather == "winter" else "1")
    table.weather = weather
    give_shop(table, 0, 9, loan=loan, upgrades=1)
    assert cash(end_year(table)) == [40 + net, 40]
    assert (table.shops[9]["loan"], table.funds[0]["distributed"]) == (22 * loan, net)


@pytest.mark.parametrize(
    ("money", "borrowed", "outright", "seized", "left"),
    [
        (2, [21], [], [], 0),
        (1, [21], [], [21], 1),
        (0, [3], [21], [], 4),
        (2, [3, 15], [], [15], 1),
        (3, [15, 21], [], [21], 1),
        (-3, [], [3], [], -1),
        (-2, [9], [3], [9], 0),
    ],
)
def test_shortfalls_follow_surpluses_in_board_order(money, borrowed, outright, seized, left):
    table = new_table()
    table.weather, table.funds[0]["cash"] = "winter", money
    for space in borrowed + outright:
        give_shop(table, 0, space, loan=space in borrowed)
    state = end_year(table)
    accounts = events(state, "accounts")[0]["shops"]
    assert [account["space"] for account in accounts if account["seized"]] == seized
    assert cash(state)[0] == left
    assert all((table.shops[at]["owner"], table.shops[at]["loan"]) == (None, 0) for at in seized)


def test_a_shop_that_breaks_even_is_safe_from_an_owner_in_debt():
    table = new_table()
    table.weather, table.funds[0]["cash"] = "winter", -5
    give_shop(table, 0, 3, loan=True, upgrades=2)
    end_year(table)
    assert table.shops[3]["owner"] == 0


@pytest.mark.parametrize(("preset", "fee"), [("family", 0), ("classic", 0), ("pro", 2)])
def test_the_fee_comes_after_the_shops_and_may_go_below_zero(preset, fee):
    table = new_table(preset=preset)
    table.weather, table.funds[0]["cash"] = "winter", 1
    give_shop(table, 0, 3, loan=True)
    assert cash(end_year(table)) == [-fee, 40 - fee]
    assert table.shops[3]["owner"] == 0


def test_the_weather_die():
    weathers = [end_year(new_table(weather=die)).view(0)["weather"] for die in "123456"]
    assert weathers == ["winter", "normal", "normal", "normal", "normal", "boom"]


def test_the_last_year_ends_after_the_fee_and_keeps_halves():
    table = new_table(preset="pro", growth="34" * (YEARS - 1) + "11")
    table.year, table.weather = YEARS, "boom"
    table.startups[4].update(shares=[2, 1])
    give_shop(table, 1, 3, loan=True)
    state = end_year(table)
    act(state, "follow_on", space=4)
    state.apply(PASS)
    view = state.view(0)
    assert (state.to_act, state.legal(), view["phase"]) == (None, [], "over")
    assert (view["year"], view["weather"], len(view["startups"])) == (YEARS, "boom", 9)
    assert state.outcome()[0]["scores"] == [35 + 60 + 4.5, 40 + 60 + 1.5 + 17]
    assert state.outcome()[0]["order"] == [1, 0]


def test_equal_values_share_a_place():
    table = new_table(4)
    table.year = YEARS
    table.startups[1]["shares"] = [1, 2, 1, 0]
    assert end_year(table).ranks() == [2, 1, 2, 4]
