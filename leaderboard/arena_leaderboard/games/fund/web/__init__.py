"""Fund as pictures for the replay viewer. Every amount is already in the words of the lens."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from arena_leaderboard.games import Audience, Stage
from arena_leaderboard.games.fund import DRAWING, figures, words
from arena_leaderboard.games.fund.figures import LENSES, Lens, of_commitment, percent
from arena_leaderboard.games.fund.terms import BOARD_MEANINGS, MEANINGS
from arena_protocol.games.fund import (
    BOARD,
    COMMITMENT,
    PRICES,
    SHOPS,
    STAGES,
    Event,
    Flag,
    Fund,
    Shop,
    Startup,
    View,
    Weather,
    all_shares,
    constants,
    house_rules,
    public_modifier,
    sale_value,
)
from arena_protocol.games.fund.house_rules import space_name
from arena_protocol.games.fund.types import Grew, GrowthRoll, Settled

# The templates see this module as `web`.
__all__ = ["BOARD_MEANINGS", "MEANINGS", "STAGE", "constants", "house_rules"]

_REVEALING = frozenset(("scout", "vet", "flag", "growth", "year"))
_TRACK = [(kind, space_name(space)) for space, kind in enumerate(BOARD)]
_STARTUP = itemgetter("space", "name", "stage", "open", "outside", "boost", "long_shot")
_SHOP = itemgetter("space", "owner", "profit", "upgrades", "loan")
_FUND = itemgetter("cash", "uncalled", "scouts", "value", "distributed")
_HIDDEN = itemgetter("secret", "flag")

_MOST_PARTS = 2000
_parts: dict[Hashable, Any] = {}


class FundStage(Stage):
    def table(self, view: View, events: Sequence[Event], audience: Audience) -> dict[str, Any]:
        return _position(view, events, audience.names, LENSES[audience.lens])

    def hidden(self, view: View) -> object:
        return _hidden(view)

    def reveals(self, events: Sequence[Event]) -> bool:
        return any(event["kind"] in _REVEALING for event in events)

    def scene(self, event: Event, audience: Audience) -> dict[str, Any] | None:
        if event["kind"] == "growth":
            return _growth(event, LENSES[audience.lens])
        if event["kind"] == "accounts":
            return _accounts(event, LENSES[audience.lens])
        return None

    def report(self, view: View, audience: Audience) -> dict[str, Any]:
        return _report(view, LENSES[audience.lens])

    def standings(
        self, view: View, events: Sequence[Event], audience: Audience
    ) -> Mapping[str, Sequence[float]]:
        title = "Treasure, in coins" if audience.lens == "kid" else "Fund Value, in $M"
        return {title: [fund["value"] for fund in view["funds"]]}

    def view_at_scene(self, view: View, so_far: Sequence[Event], later: Sequence[Event]) -> View:
        """Unless a follow-on stops it, a move runs through Year-End and into the next year."""
        scene = so_far[-1]
        if scene["kind"] == "accounts":
            values = scene["values"]
        elif later and later[0]["kind"] == "accounts":
            values = _values_before(later[0], so_far)
        else:
            return view
        funds = zip(view["funds"], values, strict=True)
        return view | {"funds": [fund | {"value": value} for fund, value in funds]}


def _values_before(accounts: Settled, so_far: Sequence[Event]) -> list[float]:
    values = [value + accounts["fee"] for value in accounts["values"]]
    for shop in accounts["shops"]:
        if shop["seized"]:
            values[shop["seat"]] += _seized_value(shop["space"], so_far)
        else:
            values[shop["seat"]] -= shop["profit"] - shop["interest"]
    return values


def _seized_value(space: int, so_far: Sequence[Event]) -> int:
    """What the shop would have sold for. Only in Winter can interest be more than profit."""
    profit = SHOPS[space].profit
    for event in so_far:
        if event["kind"] == "buy_shop" and event["space"] == space:
            profit = SHOPS[space].profit
        elif event["kind"] == "upgrade" and event["space"] == space:
            profit = event["profit"]
    return sale_value(profit, SHOPS[space].loan, "winter")


def _shared(key: Hashable, make: Callable[..., Any], *arguments: Any) -> Any:
    """One object for equal keys, since a move changes few parts of the picture."""
    part = _parts.get(key)
    if part is None:
        if len(_parts) >= _MOST_PARTS:
            _parts.clear()
        part = _parts[key] = make(*arguments)
    return part


def _position(
    view: View, events: Sequence[Event], names: Sequence[str], lens: Lens
) -> dict[str, Any]:
    """Its parts are shared with other pictures, so they must not be changed."""
    rolls = [(event["seat"], event["dice"]) for event in events if event["kind"] == "roll"]
    weather, name = view["weather"], lens.name
    # Keyed by space, and complete, so that one picture differs little from the next.
    lots: list[dict[str, Any] | None] = [None] * len(BOARD)
    for each in view["startups"]:
        key = name, weather, _STARTUP(each), each["flag_public"] and each["flag"], *each["shares"]
        lots[each["space"]] = _shared(key, _startup_card, each, weather, lens)
    for shop in view["shops"]:
        lots[shop["space"]] = _shared((name, weather, _SHOP(shop)), _shop_card, shop, weather, lens)
    turn = f"Turn {view['turn']} of {view['turns_per_year']}"
    return {
        "lens": name,
        "track": _TRACK,
        "lots": lots,
        "year": f"Year {view['year']} of {view['years']}",
        "turn": "Year-End" if view["mover"] is None else turn,
        "weather": (weather, lens.weathers[weather]),
        "roll": rolls[-1] if rolls else None,
        "mover": view["mover"],
        "to_act": view["to_act"],
        "status": words.status(view, names, lens),
        "headings": _shared(name, _headings, lens),
        "positions": [fund["position"] for fund in view["funds"]],
        "funds": [
            _shared((name, _FUND(fund), *fund["calls"]), _fund_row, fund, lens)
            for fund in view["funds"]
        ],
        "hidden": _hidden(view),
    }


def _hidden(view: View) -> list[tuple[int | None, Flag | None]]:
    """The secret and the flag of each startup, as far as this watcher knows them."""
    return list(map(_HIDDEN, view["startups"]))


def _headings(lens: Lens) -> dict[str, str]:
    """The name of each term in this lens."""
    names = {key: name for key, (name, _) in MEANINGS.items()}
    return names | {"cash": lens.cash, "uncalled": lens.uncalled, "value": lens.value}


def _fund_row(fund: Fund, lens: Lens) -> dict[str, Any]:
    return {
        "cash": lens.figure(fund["cash"]),
        "uncalled": lens.figure(fund["uncalled"]),
        "scouts": fund["scouts"],
        "value": lens.figure(fund["value"]),
        **_returns(fund, lens),
    }


def _returns(fund: Fund, lens: Lens) -> dict[str, str]:
    if lens.name != "pro":
        return {}
    return dict(zip(figures.RETURNS, figures.returns_cells(fund, lens), strict=True))


def _startup_card(startup: Startup, weather: Weather, lens: Lens) -> dict[str, Any]:
    """All but its secret and its flag, which differ by who is watching."""
    shares, total = startup["shares"], all_shares(startup)
    card = {
        "name": startup["name"],
        "long_shot": startup["long_shot"],
        "level": STAGES.index(startup["stage"]),
        "stage": lens.stages[startup["stage"]],
        "price": lens.money(startup["price"]),
        "open": startup["open"],
        "bonus": public_modifier(startup, weather),
        "flag_public": startup["flag_public"],
        "pie": figures.pie(shares, total),
        "stakes": _stakes(shares, total, lens),
    }
    if lens.name == "pro":
        card["post_money"] = lens.figure(figures.post_money(startup))
        card["pro_rata"] = [
            f"{figures.pro_rata(startup, seat):.1f}" if held else None
            for seat, held in enumerate(shares)
        ]
    return card


def _stakes(shares: Sequence[int], total: int, lens: Lens) -> list[str | None]:
    """By seat, and None for a seat with no shares."""
    return [
        None if not held else f"\u00d7{held}" if lens.name == "kid" else percent(held / total)
        for held in shares
    ]


def _shop_card(shop: Shop, weather: Weather, lens: Lens) -> dict[str, Any]:
    return {
        "owner": shop["owner"],
        "price": lens.money(SHOPS[shop["space"]].price),
        "profit": lens.money(shop["profit"]),
        "upgrades": shop["upgrades"],
        "loan": lens.money(shop["loan"]) if shop["loan"] else None,
        "sells_for": lens.money(sale_value(shop["profit"], shop["loan"], weather)),
    }


def _growth(event: Grew, lens: Lens) -> dict[str, Any]:
    return {
        "act": "growth",
        "lens": lens.name,
        "year": event["year"],
        "weather": (event["weather"], lens.weathers[event["weather"]]),
        "rolls": [_roll(roll, lens) for roll in event["rolls"]],
        "payouts": [lens.money(payout) if payout else None for payout in event["payouts"]],
    }


def _roll(roll: GrowthRoll, lens: Lens) -> dict[str, Any]:
    dice, secret, total = roll["dice"], roll["secret"], roll["all_shares"]
    price = PRICES[roll["new_stage"]] if roll["new_stage"] else roll["per_share"]
    stakes = _stakes(roll["shares"], total, lens)
    if roll["per_share"]:  # An exit pays by the share, so a percentage would not give the sum.
        stakes = [
            f"{held} \u00d7 {lens.figure(price)} = {lens.figure(held * price)}" if held else None
            for held in roll["shares"]
        ]
    return {
        "name": roll["name"],
        "long_shot": roll["long_shot"],
        "level": STAGES.index(roll["new_stage"] or roll["stage"]),
        "stage": lens.stages[roll["stage"]],
        "dice": dice,
        "bonus": roll["modifier"],
        "secret": secret,
        "total": None if dice is None or secret is None else sum(dice) + roll["modifier"] + secret,
        "result": roll["result"],
        "outcome": lens.result(roll["result"], roll["new_stage"]),
        "per_share": lens.money(roll["per_share"]) if roll["per_share"] else None,
        "pie": figures.pie(roll["shares"], total),
        "stakes": stakes,
        "post_money": lens.figure(price * total) if lens.name == "pro" and price else None,
    }


def _accounts(event: Settled, lens: Lens) -> dict[str, Any]:
    pro = lens.name == "pro"
    return {
        "act": "accounts",
        "year": event["year"],
        "shops": [
            {
                "space": shop["space"],
                "name": SHOPS[shop["space"]].name,
                "owner": shop["seat"],
                "profit": lens.money(shop["profit"]),
                "interest": lens.money(shop["interest"]) if shop["interest"] else None,
                "seized": shop["seized"],
            }
            for shop in event["shops"]
        ],
        "fee": lens.money(event["fee"]) if event["fee"] else None,
        "headings": _headings(lens),
        "columns": ["cash", *["multiple", "carry"] * pro, "value"],
        "rows": [
            {
                "seat": seat,
                "cash": lens.figure(cash),
                "multiple": of_commitment(value),
                "carry": lens.figure(figures.carry(value)),
                "value": lens.figure(value),
            }
            for seat, (cash, value) in enumerate(zip(event["cash"], event["values"], strict=True))
        ],
        "values": event["values"],
        "start": (COMMITMENT, lens.money(COMMITMENT)),
    }


def _report(view: View, lens: Lens) -> dict[str, Any]:
    funds = sorted(figures.fund_figures(view), key=lambda fund: fund.place)
    return {
        "lens": lens.name,
        "years": view["years"],
        "headings": _headings(lens),
        "funds": [
            {
                "seat": fund.seat,
                "place": fund.place,
                "value": fund.value,
                "worth": lens.money(fund.value),
                "multiple": of_commitment(fund.value),
                "parts": list(map(lens.figure, (fund.cash, fund.uncalled, fund.marks, fund.shops))),
                **_returns(view["funds"][fund.seat], lens),
            }
            for fund in funds
        ],
        "start": (COMMITMENT, lens.money(COMMITMENT)),
        "held": [
            _startup_card(startup, view["weather"], lens)
            for startup in view["startups"]
            if any(startup["shares"])
        ],
    }


STAGE = FundStage(DRAWING)
