from random import Random

import pytest

from arena_protocol import IllegalAction, OptionError, play
from arena_protocol.games.fund import BOARD, GAME, bundle, flow, offer, sample
from tests.protocol.fund.bots import BOTS
from tests.protocol.fund.scenes import (
    PASS,
    act,
    cash,
    end_year,
    events,
    give_shop,
    kinds,
    land,
    new_table,
    office,
    set_stage,
    spaces,
    startup,
)

STARTUPS = [1, 4, 5, 7, 10, 13, 14, 17, 20, 23]


def test_the_board():
    assert " ".join(BOARD) == (
        "demo_day startup big_news shop startup startup pitch_night startup board_meeting shop "
        "startup big_news garage startup startup shop paperwork startup pitch_night big_news "
        "startup shop board_meeting startup"
    )


def test_the_start():
    view = office(new_table(3)).view(0)
    fund = {"position": 0, "cash": 40, "uncalled": 60, "scouts": 2, "calls": [40]}
    assert view["funds"] == [fund | {"distributed": 0, "value": 100}] * 3
    assert (view["weather"], view["year"], view["first"]) == ("normal", 1, 0)
    seeds = [(s["space"], s["stage"], s["price"], s["open"]) for s in view["startups"]]
    assert seeds == [(space, "seed", 1, 4) for space in STARTUPS]


def test_defaults_and_seats():
    record = play([BOTS["random"]] * 2, game="fund", seed=1)
    assert record["options"] == {"years": 10, "preset": "family", "turns_per_year": 4}
    assert list(GAME.seats) == [2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("option", "allowed"),
    [
        ({"years": 7}, "6, 8, 10, 12, 20"),
        ({"preset": "expert"}, "family, classic, pro"),
        ({"turns_per_year": 0}, "from 1 to 12"),
    ],
)
def test_a_bad_option_lists_the_allowed_values(option, allowed):
    with pytest.raises(OptionError, match=allowed):
        play([BOTS["random"]] * 2, game="fund", options=option)


def test_turn_order_moves_on_each_year_and_doubles_mean_nothing():
    state = land(new_table(3, dice="55"), 7)
    while state.view(0)["year"] < 3:
        state.apply(state.legal()[0])
    assert [roll["seat"] for roll in events(state, "roll")] == [0, 1, 2] * 2 + [1, 2, 0] * 2 + [2]


@pytest.mark.parametrize(
    ("space", "uncalled", "called"), [(0, 60, 20), (1, 20, 20), (1, 0, 0), (23, 60, 0), (7, 60, 0)]
)
def test_passing_or_landing_on_demo_day_calls_capital_while_it_lasts(space, uncalled, called):
    table = new_table()
    table.funds[0]["uncalled"] = uncalled
    fund = land(table, space).view(0)["funds"][0]
    assert (fund["cash"], fund["uncalled"]) == (40 + called, uncalled - called)
    assert fund["calls"] == [40 + called]


def test_buying_shares_then_the_office_move():
    state = land(new_table(), 7)
    act(state, "buy", space=7, shares=2)
    assert (startup(state, 7)["shares"], startup(state, 7)["open"]) == ([2, 0], 2)
    assert cash(state) == [38, 40]
    assert (state.view(0)["phase"], state.to_act) == ("office", 0)
    assert events(state, "buy")[0]["all_shares"] == 14


@pytest.mark.parametrize(
    ("money", "supply", "most"),
    [(40, 3, 2), (40, 1, 1), (5, 3, 1), (2, 3, 0), (-1, 3, 0), (40, 0, 0)],
)
def test_a_purchase_is_limited_by_the_visit_the_supply_and_cash(money, supply, most):
    table = new_table()
    set_stage(table, 7, "series_a")
    table.funds[0]["cash"], table.startups[7]["open"] = money, supply
    state = land(table, 7)
    assert [a["shares"] for a in state.legal() if a["kind"] == "buy"] == [1, 2][:most]
    assert state.view(0)["phase"] == ("startup" if most else "office")


def test_pitch_night_offers_every_startup_for_one_purchase():
    state = land(new_table(), 18)
    assert sorted(set(spaces(state, "buy"))) == spaces(state, "vet") == STARTUPS
    act(state, "buy", space=23, shares=1)
    assert "buy" not in kinds(state)


def test_paperwork_can_take_cash_below_zero():
    table = new_table()
    table.funds[0]["cash"] = 1
    assert cash(land(table, 16)) == [-1, 40]


def test_the_garage_gives_an_open_seed_share():
    table = new_table()
    set_stage(table, 1, "series_a")
    table.startups[4]["open"], table.funds[0]["cash"] = 0, -3
    state = land(table, 12)
    assert state.legal() == [{"kind": "claim", "space": space} for space in STARTUPS[2:]]
    act(state, "claim", space=5)
    assert (startup(state, 5)["shares"], startup(state, 5)["open"]) == ([1, 0], 3)
    assert cash(state) == [-3, 40]


@pytest.mark.parametrize("seeds", [0, 1])
def test_the_garage_asks_nothing_without_a_choice(seeds):
    table = new_table()
    for space in STARTUPS[seeds:]:
        set_stage(table, space, "series_a")
    state = land(table, 12)
    assert state.view(0)["phase"] == "office"
    assert len(events(state, "claim")) == startup(state, 1)["shares"][0] == seeds


def test_a_board_meeting_boosts_a_held_startup_in_public_and_stacks():
    table = new_table()
    table.startups[1]["shares"][0] = table.startups[4]["shares"][0] = 1
    table.startups[5]["shares"][1] = table.startups[4]["boost"] = 1
    state = land(table, 8)
    assert state.legal() == [{"kind": "boost", "space": space, "amount": 2} for space in (1, 4)]
    act(state, "boost", space=4, amount=2)
    assert startup(state, 4, seat=1)["boost"] == 3


def test_a_board_meeting_does_nothing_without_shares():
    state = land(new_table(), 22)
    assert state.view(0)["phase"] == "office"
    assert not events(state, "boost")


@pytest.mark.parametrize(
    ("digit", "card", "changes"),
    [
        ("1", "windfall", {"cash": 43}),
        ("2", "bill", {"cash": 38}),
        ("5", "scout", {"scouts": 3}),
        ("6", "demo_day", {"position": 0, "cash": 60, "uncalled": 40}),
    ],
)
def test_news_that_needs_no_choice(digit, card, changes):
    view = land(new_table(news=digit), 11).view(0)
    expected = {"position": 11, "cash": 40, "uncalled": 60, "scouts": 2} | changes
    assert {key: view["funds"][0][key] for key in expected} == expected
    assert view["news_left"][card] == 1


def test_good_press_is_for_a_held_startup_and_bad_press_for_any():
    table = new_table(news="3")
    table.startups[4]["shares"][0] = 1
    assert startup(land(table, 11), 4)["boost"] == 1
    state = land(new_table(news="4"), 19)
    assert state.legal() == [{"kind": "boost", "space": at, "amount": -1} for at in STARTUPS]


def test_rules_3_have_more_to_choose_from():
    view = land(new_table(rules_version=3), 1).view(0)
    assert (view["funds"][0]["scouts"], view["startups"][0]["open"]) == (10, 8)
    assert list(view["news_left"].values()) == [1, 1, 3, 5, 1, 1]
    table = new_table(news="3", rules_version=3)
    table.startups[4]["shares"][0] = 1
    assert startup(land(table, 11), 4)["boost"] == 2
    state = land(new_table(news="4", rules_version=3), 19)
    assert state.legal() == [{"kind": "boost", "space": at, "amount": -3} for at in STARTUPS]


def test_the_news_deck_is_reshuffled_when_empty():
    table, left = new_table(), []
    for _ in range(13):
        table.funds[0]["position"] = 4
        flow.begin_turn(table)
        left.append(sum(table.news_left.values()))
    assert left == [*range(11, 0, -1), 12, 11]


def test_a_scout_shows_the_secret_to_its_user_and_the_target_to_all():
    state = office(new_table(secrets="3"))
    assert spaces(state, "scout") == STARTUPS
    act(state, "scout", space=1)
    assert [startup(state, 1, seat)["secret"] for seat in (0, 1)] == [1, None]
    assert [events(state, "scout", seat)[0]["secret"] for seat in (0, 1)] == [1, None]
    assert startup(state, 1, seat=1)["scouted_by"] == [0]
    assert (state.view(1)["funds"][0]["scouts"], state.to_act) == (1, 1)


def test_scouting_needs_a_scout_and_something_to_learn():
    table = new_table()
    table.startups[1]["scouted_by"].append(0)
    assert spaces(office(table), "scout") == STARTUPS[1:]
    table.funds[0]["scouts"] = 0
    assert "scout" not in kinds(office(table))


@pytest.mark.parametrize(("digit", "flag"), [("3", "none"), ("4", "yellow"), ("6", "red")])
def test_a_vet_is_private_until_its_payer_buys(digit, flag):
    state = land(new_table(flags=digit), 1)
    act(state, "vet", space=1)
    assert cash(state) == [58, 40]
    assert [startup(state, 1, seat)["flag"] for seat in (0, 1)] == [flag, None]
    assert [events(state, "vet", seat)[0]["flag"] for seat in (0, 1)] == [flag, None]
    assert kinds(state) == {"pass", "buy"}
    act(state, "buy", space=1, shares=1)
    assert startup(state, 1, seat=1)["flag"] == events(state, "flag", seat=1)[0]["flag"] == flag
    assert startup(state, 1)["flag_public"]


def vetted_earlier(rules_version, **luck):
    """Seat 0 has seen a red flag on space 1, and has not bought."""
    table = new_table(flags="6", rules_version=rules_version, **luck)
    state = land(table, 1)
    act(state, "vet", space=1)
    state.apply(PASS)
    return table


@pytest.mark.parametrize("space", [1, 18], ids=["its own space", "Pitch Night"])
@pytest.mark.parametrize(("rules_version", "modifier"), [(1, 0), (2, -2)])
def test_a_purchase_on_a_later_visit_counts_from_rules_2(rules_version, modifier, space):
    table = vetted_earlier(rules_version)
    state = land(table, space)
    assert 1 not in spaces(state, "vet")
    guess = sample(state.view(0), Random(0))
    for each in (state, guess):
        act(each, "buy", space=1, shares=1)
        assert startup(each, 1, seat=1)["flag"] == ("red" if modifier else None)
    assert events(end_year(table), "growth")[0]["rolls"][0]["modifier"] == modifier


@pytest.mark.parametrize(("rules_version", "flags"), [(1, []), (2, ["red"])])
def test_a_follow_on_is_a_purchase(rules_version, flags):
    table = vetted_earlier(rules_version, growth="45")
    table.startups[1]["shares"][0] = 1
    state = end_year(table)
    act(state, "follow_on", space=1)
    assert [event["flag"] for event in events(state, "flag", seat=1)] == flags


def test_a_rivals_purchase_a_free_share_and_a_trade_raise_no_flag():
    table = vetted_earlier(2)
    table.seat = 1
    act(land(table, 1), "buy", space=1, shares=1)
    table.seat = 0
    state = land(table, 12)
    act(state, "claim", space=1)
    state.apply(offer(1, bundle(5), bundle(shares={1: 1})))
    act(state, "accept")
    assert startup(state, 1)["shares"] == [2, 0]
    assert not startup(state, 1)["flag_public"]


def test_buying_another_startup_at_pitch_night_shows_no_flag():
    state = land(new_table(flags="6"), 18)
    act(state, "vet", space=1)
    act(state, "buy", space=4, shares=1)
    assert not events(state, "flag")


def test_a_flag_counts_once_in_every_later_roll():
    table = new_table(flags="4")
    for table.seat in (0, 1):
        state = land(table, 1)
        act(state, "vet", space=1)
        act(state, "buy", space=1, shares=1)
    table.funds[1]["position"] = 0  # Away from the Board Meeting that it would reach next.
    end_year(table)
    state = end_year(table)
    assert len(events(state, "flag")) == 1
    assert [event["rolls"][0]["modifier"] for event in events(state, "growth")] == [-1, -1]


@pytest.mark.parametrize(("money", "offered"), [(2, False), (3, True)])
def test_a_vet_must_leave_the_price_of_a_share(money, offered):
    table = new_table()
    table.funds[0]["cash"] = money
    assert ("vet" in kinds(land(table, 7))) == offered


@pytest.mark.parametrize(
    ("preset", "money", "loans"),
    [
        ("family", 30, [False]),
        ("family", 29, []),
        ("classic", 30, [False, True]),
        ("pro", 8, [True]),
        ("pro", 7, []),
    ],
)
def test_ways_to_buy_a_shop(preset, money, loans):
    table = new_table(preset=preset)
    table.funds[0]["cash"] = money
    assert [a["loan"] for a in land(table, 9).legal() if a["kind"] == "buy_shop"] == loans


@pytest.mark.parametrize(("loan", "left", "owed"), [(False, 10, 0), (True, 32, 22)])
def test_buying_a_shop(loan, left, owed):
    state = land(new_table(), 9)
    act(state, "buy_shop", space=9, loan=loan)
    assert cash(state) == [left, 40]
    shop = {"space": 9, "owner": 0, "profit": 6, "upgrades": 0, "loan": owed}
    assert state.view(1)["shops"][1] == shop


def test_an_owned_shop_is_not_for_sale_and_charges_no_rent():
    table = new_table()
    give_shop(table, 1, 9)
    state = land(table, 9)
    assert kinds(state) == {"pass", "scout", "offer"}
    assert cash(state) == [40, 40]


def test_an_upgrade_spends_the_office_move():
    table = new_table()
    give_shop(table, 0, 3, upgrades=2)
    state = office(table)
    act(state, "upgrade", space=3)
    assert (table.shops[3]["profit"], cash(state), state.to_act) == (7, [32, 40], 1)


@pytest.mark.parametrize(
    ("upgrades", "money", "allowed"), [(2, 8, True), (3, 8, False), (0, 7, False)]
)
def test_limits_on_upgrades(upgrades, money, allowed):
    table = new_table()
    give_shop(table, 0, 3, upgrades=upgrades)
    table.funds[0]["cash"] = money
    assert ("upgrade" in kinds(office(table))) == allowed


def test_a_sale_repays_the_loan_and_returns_the_shop_as_new():
    table = new_table()
    table.weather = "winter"
    give_shop(table, 0, 3, loan=True, upgrades=1)
    state = office(table)
    act(state, "sell_shop", space=3)
    assert (cash(state), table.funds[0]["distributed"]) == ([45, 40], 5)
    assert table.shops[3] == {"space": 3, "owner": None, "profit": 4, "upgrades": 0, "loan": 0}


@pytest.mark.parametrize(
    "action",
    [
        {"kind": "buy", "space": 7, "shares": 3},
        {"kind": "buy", "space": 7, "shares": True},
        {"kind": "buy", "space": 4, "shares": 1},
        {"kind": "scout", "space": 7},
        "pass",
    ],
)
def test_illegal_actions(action):
    with pytest.raises(IllegalAction):
        land(new_table(), 7).check(action)
