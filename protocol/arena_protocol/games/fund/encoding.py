"""Fund in numbers. Trained policies depend on this layout, so it never changes."""

from collections.abc import Mapping
from typing import get_args

from arena_protocol.games import Encoding
from arena_protocol.games.fund.constants import STAGES
from arena_protocol.games.fund.formulas import sale_value
from arena_protocol.games.fund.house_rules import CARDS, FLAG_GROWTH, SPACES
from arena_protocol.games.fund.types import Action, Offer, Phase, Preset, View, Weather

_STARTUP = {space: index for index, space in enumerate(SPACES["startup"])}
_SHOP = {space: index for index, space in enumerate(SPACES["shop"])}
_GOODS = {space: index for index, space in enumerate((*_STARTUP, *_SHOP))}

_BARE = {"pass": 0, "accept": 1, "refuse": 2, "follow_on": 3}
_BUY_SHOP, _UPGRADE, _SELL_SHOP = 4, 6, 10
_ON_STARTUP = {"vet": 14, "claim": 24, "scout": 34, "boost": 44}
_BUY, _OFFER = 54, 74

_FOR_THE_TABLE, _FOR_A_SEAT, _FOR_A_STARTUP, _FOR_A_SHOP = 27, 9, 17, 4
_FOR_A_SIDE = 1 + len(_GOODS)


def _one_hot(names: tuple[str, ...]) -> dict[str, list[float]]:
    return {name: [float(name == other) for other in names] for name in names}


_PRESETS, _WEATHERS, _PHASES = (_one_hot(get_args(kind)) for kind in (Preset, Weather, Phase))
_STAGE = {stage: index for index, stage in enumerate(STAGES, 1)}


def encoding(players: int, options: Mapping[str, int | str]) -> Encoding:
    board = len(_STARTUP) * (_FOR_A_STARTUP + 3 * players) + len(_SHOP) * (_FOR_A_SHOP + players)
    return Encoding(
        size=board + 2 * _FOR_A_SIDE + _FOR_THE_TABLE + _FOR_A_SEAT * players,
        actions=_OFFER + 2 * len(_GOODS) * (players - 1),
        features=_features,
        number=_number,
    )


def _number(view: View, action: Action) -> int | None:
    if action["kind"] in _BARE:
        return _BARE[action["kind"]]
    if action["kind"] == "buy":
        return _BUY + len(_STARTUP) * (action["shares"] - 1) + _STARTUP[action["space"]]
    if action["kind"] == "buy_shop":
        return _BUY_SHOP + action["loan"]
    if action["kind"] == "offer":
        return _offer_number(view, action)
    space: int = action["space"]  # type: ignore[typeddict-item]  # Only `Bare` has none.
    if action["kind"] in _ON_STARTUP:
        return _ON_STARTUP[action["kind"]] + _STARTUP[space]
    return (_UPGRADE if action["kind"] == "upgrade" else _SELL_SHOP) + _SHOP[space]


def _offer_number(view: View, offer: Offer) -> int | None:
    """Only one share or one shop, for its face value in cash, has a number."""
    selling = bool(offer["give"]["shares"] or offer["give"]["shops"])
    goods, money = (offer["give"], offer["get"]) if selling else (offer["get"], offer["give"])
    lots, shops = goods["shares"], goods["shops"]
    if len(lots) + len(shops) != 1 or goods["cash"] or money["shares"] or money["shops"]:
        return None
    if lots:
        space = lots[0]["space"]
        price = next(each["price"] for each in view["startups"] if each["space"] == space)
    else:
        shop = view["shops"][_SHOP[space := shops[0]]]
        price = sale_value(shop["profit"], shop["loan"], view["weather"])
    if money["cash"] != price or (lots and lots[0]["count"] != 1):
        return None
    rival = (offer["to"] - view["seat"]) % len(view["funds"]) - 1
    return _OFFER + len(_GOODS) * (2 * rival + selling) + _GOODS[space]


def _features(view: View) -> list[float]:
    """Training spends much of its time here, so it fills in a row of zeros."""
    seat, funds = view["seat"], view["funds"]
    players, here = len(funds), funds[seat]["position"]
    width, shop_width = _FOR_A_STARTUP + 3 * players, _FOR_A_SHOP + players
    shops = width * len(_STARTUP)
    offer = shops + shop_width * len(_SHOP)
    row = [0.0] * (offer + 2 * _FOR_A_SIDE)
    for startup in view["startups"]:
        at = width * _STARTUP[startup["space"]]
        row[at] = _STAGE[startup["stage"]]
        row[at + 1] = startup["price"]
        row[at + 2] = 1 if startup["long_shot"] else 0
        row[at + 3] = startup["open"]
        row[at + 4] = startup["outside"]
        row[at + 5] = startup["boost"]
        row[at + 6], row[at + 7], row[at + 8] = startup["secret_odds"]
        if startup["secret"] is not None:
            row[at + 9], row[at + 10] = 1, startup["secret"]
        if flag := startup["flag"]:
            row[at + 11 : at + 14] = 1, FLAG_GROWTH[flag], int(startup["flag_public"])
        at += _FOR_A_STARTUP
        if any(shares := startup["shares"]):
            row[at : at + players] = shares[seat:] + shares[:seat]
        for other in startup["scouted_by"]:
            row[at + players + (other - seat) % players] = 1
        for other in startup["vetted_by"]:
            row[at + 2 * players + (other - seat) % players] = 1
    for space in view["vetted_now"]:
        row[width * _STARTUP[space] + 14] = 1
    for place, space in enumerate(view["grown"]):
        row[width * _STARTUP[space] + 15] = 1 if place else 2
    if here in _STARTUP:
        row[width * _STARTUP[here] + 16] = 1
    for shop in view["shops"]:
        at = shops + shop_width * _SHOP[shop["space"]]
        row[at : at + 4] = (
            shop["profit"],
            shop["upgrades"],
            shop["loan"],
            int(shop["space"] == here),
        )
        if shop["owner"] is not None:
            row[at + _FOR_A_SHOP + (shop["owner"] - seat) % players] = 1
    if pending := view["offer"]:
        for at, side in ((offer, pending["give"]), (offer + _FOR_A_SIDE, pending["get"])):
            row[at] = side["cash"]
            for lot in side["shares"]:
                row[at + 1 + _GOODS[lot["space"]]] = lot["count"]
            for space in side["shops"]:
                row[at + 1 + _GOODS[space]] = 1

    row += view["year"], view["years"], view["turn"], view["turns_per_year"]
    row += _PRESETS[view["preset"]] + _WEATHERS[view["weather"]] + _PHASES[view["phase"]]
    row += map(view["news_left"].__getitem__, CARDS)
    seats = len(row)
    for fund in funds[seat:] + funds[:seat]:
        row += fund["position"], fund["cash"], fund["uncalled"], fund["scouts"]
        row += fund["distributed"], fund["value"], 0, 0, 0
    for at, holder in enumerate((view["first"], view["mover"], view["to_act"]), seats + 6):
        if holder is not None:
            row[at + _FOR_A_SEAT * ((holder - seat) % players)] = 1
    return row
