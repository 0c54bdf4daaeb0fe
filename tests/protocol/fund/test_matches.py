"""Whole matches: their books, their secrets, their luck and their records."""

import json
from collections import Counter
from copy import deepcopy
from hashlib import sha256
from itertools import product
from pathlib import Path
from random import Random

import msgpack
import pytest

from arena_protocol import play
from arena_protocol.chance import seed_key
from arena_protocol.games.base import OBSERVER, ChanceError
from arena_protocol.games.fund import GAME, PRESETS, all_shares, sample
from arena_protocol.games.fund.chance import Chance, Size, dealt_chance
from arena_protocol.games.fund.house_rules import NEWEST
from arena_protocol.record import RecordError, parse_record
from arena_protocol.replay import frames
from tests.protocol.fund.bots import BOTS, BUYER, CHAMPION, STRATEGIES
from tests.protocol.fund.scenes import YEARS, new_table, office, plain_chance
from tests.protocol.matches import SHORT


def options(preset="pro", years=YEARS, turns_per_year=2):
    return {"years": years, "preset": preset, "turns_per_year": turns_per_year}


def deal(seed, players=3, **settings):
    return GAME.deal(players, options(**settings), seed_key(seed))


def random_play(state, seed):
    """Yield at each decision and at the end."""
    rng = Random(seed)
    while state.to_act is not None:
        yield
        state.apply(rng.choice(state.legal()))
    yield


def finish(state, seed):
    for _ in random_play(state, seed):
        pass
    return state


def cash_changes(event, players):
    """The seat and amount of each payment that an event reports, and whether DPI counts it."""
    match event:
        case {"kind": "call", "seat": seat, "amount": amount}:
            yield seat, amount, False
        case {"kind": "news", "seat": seat, "cash": amount}:
            yield seat, amount, False
        case {"paid": amount, "seat": seat}:
            yield seat, -amount, False
        case {"received": amount, "seat": seat}:
            yield seat, amount, True
        case {"kind": "accept", "seat": seat, "to": other, "give": give, "get": get}:
            yield seat, get["cash"] - give["cash"], False
            yield other, give["cash"] - get["cash"], False
        case {"kind": "growth", "payouts": payouts}:
            yield from ((seat, amount, True) for seat, amount in enumerate(payouts))
        case {"kind": "accounts", "shops": shops, "fee": fee}:
            kept = [shop for shop in shops if not shop["seized"]]
            yield from ((shop["seat"], shop["profit"] - shop["interest"], True) for shop in kept)
            yield from ((seat, -fee, False) for seat in range(players))


@pytest.mark.parametrize(
    ("preset", "years", "players"),
    [
        (preset, years, 2 + (row + 2 * column) % 5)
        for row, preset in enumerate(PRESETS)
        for column, years in enumerate((6, 8, 10, 12, 20))
    ],
)
def test_events_account_for_every_change_of_cash(preset, years, players):
    seed, turns = f"{preset}{years}{players}", 1 + (years // 2 + players) % 3
    state = deal(seed, players, preset=preset, years=years, turns_per_year=turns)
    cash, distributed, told = [40] * players, [0] * players, Counter()
    for _ in random_play(state, seed):
        for event in state.news(0):
            told[event["kind"]] += 1
            for seat, amount, counts in cash_changes(event, players):
                cash[seat] += amount
                distributed[seat] += amount * counts
        view = state.view(0)
        multiple = {"winter": 4, "normal": 6, "boom": 8}[view["weather"]]
        for seat, fund in enumerate(view["funds"]):
            assert (fund["cash"], fund["distributed"]) == (cash[seat], distributed[seat])
            assert (sum(fund["calls"]) + fund["uncalled"], len(fund["calls"])) == (
                100,
                view["year"],
            )
            marks = sum(each["shares"][seat] * each["price"] for each in view["startups"]) / 2
            owned = [shop for shop in view["shops"] if shop["owner"] == seat]
            shops = sum(shop["profit"] * multiple - shop["loan"] for shop in owned)
            assert fund["value"] == cash[seat] + fund["uncalled"] + marks + shops
        assert all(min(*each["shares"], each["open"]) >= 0 for each in view["startups"])
    assert told["roll"] == players * years * turns
    assert told["year"] == told["growth"] == told["accounts"] == years
    assert bool(told["offer"]) == (preset != "family")


@pytest.mark.parametrize("preset", PRESETS)
def test_every_decision_is_a_real_choice_and_leaves_an_event(preset):
    state, keys, rng = deal(preset, 4, preset=preset, years=10), {}, Random(0)
    while state.to_act is not None:
        legal = state.legal()
        assert len(legal) > 1
        assert {action["kind"] for action in legal} - GAME.stand_in_skips
        for action in legal:
            assert legal.count(action) == 1
            assert state.check(action) == action
            assert keys.setdefault(action["kind"], set(action)) == set(action)
        state.news(0)
        state.apply(action := rng.choice(legal))
        assert state.news(0)[0]["kind"] == action["kind"]


def test_messages_are_plain_and_later_play_never_changes_them():
    state, kept = deal(1), []
    for _ in random_play(state, 1):
        for seat in (0, OBSERVER):
            message = [state.view(seat), state.news(seat), state.legal()]
            kept.append((message, msgpack.packb(message)))
    for message, packed in kept:
        assert message == msgpack.unpackb(packed) == json.loads(json.dumps(message))


def test_a_copy_plays_on_alone():
    state = deal(2)
    for step, _ in enumerate(random_play(state, 2)):
        if step % 10 == 0:
            before = state.view(OBSERVER), state.copy().news(0), deepcopy(state.legal())
            finish(state.copy(), step)
            assert (state.view(OBSERVER), state.copy().news(0), state.legal()) == before


def disguised(state, seat, rng):
    """A copy with other values for all that a seat has not earned, and other growth dice."""
    twin = state.copy()
    table = twin._table
    for space, startup in table.startups.items():
        if seat not in startup["scouted_by"]:
            table.secrets[space] = rng.choice([-1, 0, 1])
        if seat not in startup["vetted_by"] and not startup["flag_public"]:
            table.flags[space] = rng.choice(["none", "yellow", "red"])
    growth = [row[::-1] for row in table.chance.throws["growth"]]
    table.chance = Chance(table.chance.throws | {"growth": growth}, table.chance.news)
    return twin


def messages(state, seat):
    return state.view(seat), state.copy().news(seat), state.legal(), state.to_act


@pytest.mark.parametrize("seed", range(3))
def test_hidden_values_change_no_message_until_they_are_earned(seed):
    state, rng, compared = deal(seed), Random(seed), Counter()
    while (actor := state.to_act) is not None:
        twins = [disguised(state, seat, rng) for seat in range(3)]
        action = rng.choice(state.legal())
        state.apply(action)
        told = {event["kind"] for event in state.news(OBSERVER)}
        for seat, twin in enumerate(twins):
            earned = seat == actor and action["kind"] in ("scout", "vet")
            if not earned and not told & {"growth", "flag"}:
                twin.apply(action)
                assert messages(twin, seat) == messages(state, seat)
                compared[action["kind"]] += 1
            state.news(seat)
    assert compared["scout"] and compared["vet"] and compared["buy"]


def test_a_whole_match_looks_the_same_when_dice_and_secrets_trade_places():
    def transcript(growth, secret, flag):
        chance = plain_chance() | {"growth": [growth * YEARS] * 10, "dice": ["33" * YEARS * 2] * 2}
        chance |= {"secrets": [secret * YEARS] * 10, "flags": [flag * YEARS] * 10}
        state, rng, seen = GAME.restore(2, options(), [{"chance": chance}]), Random(0), []
        while (seat := state.to_act) is not None:
            if seat == 0:
                seen.append((state.view(0), state.news(0), state.legal()))
            # Sixes never reach a boost, so totals stay 7. Only seat 1 may scout.
            barred = {"vet", "scout"} if seat == 0 else {"vet"}
            allowed = [action for action in state.legal() if action["kind"] not in barred]
            state.apply(rng.choice(allowed))
        return seen, state.news(0), state.view(0)

    assert transcript("33", "3", "1") == transcript("44", "1", "6")
    assert transcript("33", "3", "1") != transcript("44", "3", "1")


@pytest.mark.parametrize("preset", PRESETS)
def test_samples_agree_with_the_view_and_play_to_the_end(preset):
    state, rng = deal(5, preset=preset), Random(5)
    for step, _ in enumerate(random_play(state, 5)):
        if (seat := state.to_act) is None:
            with pytest.raises(ValueError, match="over"):
                sample(state.view(0), rng)
            continue
        view = state.view(seat)
        guess = sample(view, rng)
        assert (guess.view(seat), guess.legal(), guess.to_act) == (view, state.legal(), seat)
        for startup in guess.view((seat + 1) % 3)["startups"]:
            assert (startup["secret"] is not None) == ((seat + 1) % 3 in startup["scouted_by"])
        if step % 4 == 0:
            assert len(finish(guess, step).outcome()[0]["scores"]) == 3
            assert view == state.view(seat)


def test_samples_follow_the_odds_of_each_secret():
    table = new_table()
    table.startups[1]["secret_odds"] = [0.0, 0.25, 0.75]
    view, rng = office(table).view(0), Random(0)
    secrets = Counter(sample(view, rng).view(OBSERVER)["startups"][0]["secret"] for _ in range(400))
    assert secrets[-1] == 0
    assert 265 < secrets[1] < 335


def test_different_play_on_one_deal_meets_the_same_luck():
    def luck_met(play_seed):
        told = finish(deal(9, years=20), play_seed).news(OBSERVER)
        years = [event for event in told if event["kind"] == "year"]
        fixed = (
            [event["dice"] for event in told if event["kind"] == "roll"],
            [event["card"] for event in told if event["kind"] == "news"],
            [
                roll["dice"]
                for event in told
                if event["kind"] == "growth"
                for roll in event["rolls"]
            ],
            [event["weather"] for event in years],
        )
        return fixed, {(e["year"], new["space"]): new for e in years for new in e["founded"]}

    (one, founded), (other, also_founded) = luck_met(1), luck_met(2)
    assert one == other
    assert founded.keys() != also_founded.keys()
    assert all(founded[key] == also_founded[key] for key in founded.keys() & also_founded.keys())


def test_new_startups_follow_the_house_odds():
    deals = [dealt_chance(Size(2, 20, 1), NEWEST.news_deck, seed_key(seed)) for seed in range(30)]
    startups = (1, 4, 5, 7, 10, 13, 14, 17, 20, 23)
    drawn = [deal.founding(at, year) for deal in deals for at in startups for year in range(1, 21)]
    secrets, flags, badges = (
        {value: count / len(drawn) for value, count in Counter(column).items()}
        for column in zip(*drawn, strict=True)
    )
    assert secrets == pytest.approx({-1: 1 / 3, 0: 1 / 3, 1: 1 / 3}, abs=0.02)
    assert flags == pytest.approx({"none": 1 / 2, "yellow": 1 / 3, "red": 1 / 6}, abs=0.02)
    assert badges[True] == pytest.approx(1 / 5, abs=0.02)


def test_a_record_replays_from_its_own_chance():
    record = play(list(BOTS.values()), game="fund", seed=4, options=options())
    last = frames(parse_record(json.dumps(record).encode()))[-1].view
    assert [fund["value"] for fund in last["funds"]] == record["rounds"][0]["scores"]
    assert all(all_shares(startup) >= 14 for startup in last["startups"])


@pytest.mark.parametrize("kind", plain_chance())
@pytest.mark.parametrize(
    "spoil",
    [
        lambda rows: None,
        lambda rows: rows[:-1],
        lambda rows: rows + rows[:1],
        lambda rows: [[row] for row in rows],
        lambda rows: [row[1:] for row in rows],
        lambda rows: ["7" + row[1:] for row in rows],
        lambda rows: ["\u0662" + row[1:] for row in rows],
    ],
)
def test_malformed_chance_is_refused(kind, spoil):
    chance = plain_chance()
    chance[kind] = spoil(chance[kind])
    with pytest.raises(ChanceError, match=kind):
        GAME.restore(2, options(), [{"chance": chance}])


@pytest.mark.parametrize(
    "rounds",
    [
        [],
        [{}],
        [{"chance": plain_chance()}] * 2,
        [{"chance": plain_chance() | {"news": "1" * 12}}],
        [{"chance": plain_chance() | {"secrets": ["4" * YEARS] * 10}}],
    ],
)
def test_impossible_chance_is_refused(rounds):
    with pytest.raises(ChanceError):
        GAME.restore(2, options(), rounds)


def test_too_little_news_is_found_in_play():
    record = play([BOTS["random"]] * 4, game="fund", seed=4)
    record["rounds"][0]["chance"]["news"] = ""
    with pytest.raises(RecordError, match="too few news cards"):
        frames(record)


@pytest.mark.parametrize("name", STRATEGIES)
def test_each_sample_bot_beats_random(name):
    won = 0
    for seed, preset in product(range(12), PRESETS):
        bots = [BOTS["random"]]
        bots.insert(seed % 2, BOTS[name])
        record = play(bots, game="fund", seed=f"{seed}{preset}", options=options(preset, 8))
        won += record["seats"][seed % 2]["rank"] == 1
    assert won >= 25  # Of 36. An equal player gets that far about one time in seventy.


@pytest.mark.parametrize(
    ("name", "habits"),
    [
        ("venture", {"buy", "scout", "follow_on"}),
        ("buyout", {"buy_shop", "upgrade"}),
        ("mixed", {"buy", "buy_shop", "offer"}),
    ],
)
def test_each_sample_bot_plays_its_strategy_the_same_way_twice(name, habits):
    def moves():
        record = play([BOTS[name]] * 3, game="fund", seed=1, options={"preset": "classic"})
        return [move["action"] for move in record["rounds"][0]["moves"]]

    first = moves()
    assert habits <= {action["kind"] for action in first} and moves() == first


@pytest.mark.long
def test_the_champion_beats_bots_that_buy_whatever_they_can():
    won = 0
    for seed in range(60):
        bots = [BUYER] * 3
        bots.insert(seed % 4, CHAMPION)
        won += play(bots, game="fund", seed=seed)["seats"][seed % 4]["rank"] == 1
    assert won >= 23  # An equal player gets that far about one time in sixty.


@pytest.mark.parametrize(("rules_version", "players"), [(1, 2), (2, 6), (3, 3)])
def test_the_champion_plays_any_table_and_answers_offers(rules_version, players):
    bots = [CHAMPION, *[BOTS["random"]] * (players - 1)]
    record = play(
        bots, game="fund", seed=1, rules_version=rules_version, options=options("pro", 12)
    )
    own = {move["action"]["kind"] for move in record["rounds"][0]["moves"] if move["seat"] == 0}
    assert "buy" in own and own & {"accept", "refuse"}


def test_a_frozen_record_of_rules_2_replays_under_them_alone():
    record = parse_record((Path(__file__).parents[2] / "frozen/fund-rules-2.json").read_bytes())
    assert frames(record)[-1].view["rules_version"] == record["rules_version"] == 2
    with pytest.raises(RecordError):
        frames(record | {"rules_version": 1})


@pytest.mark.parametrize(
    ("version", "expected"),
    [(1, "0b0ccf55ce95f3e1"), (2, "b5cc7577b6ddbbab"), (3, "9823d8306595de4c")],
)
def test_rules_never_change(version, expected):
    digest = sha256()
    for seed in range(12):
        bots = [lambda turn: turn.random.choice(turn.legal)] * 4
        record = play(bots, game="fund", rules_version=version, seed=seed, options=SHORT["fund"])
        shown = [[frame.view, frame.events] for frame in frames(record, 1)]
        digest.update(json.dumps([record["rounds"], shown], sort_keys=True).encode())
    assert digest.hexdigest()[:16] == expected


def test_trades_are_on_in_two_presets():
    assert [each for each in PRESETS if GAME.has_trades(options(each))] == ["classic", "pro"]
