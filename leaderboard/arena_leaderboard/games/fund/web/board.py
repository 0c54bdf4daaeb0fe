"""The position: the track, the funds, the startups and the shops."""

from collections.abc import Sequence

from arena_leaderboard.games.fund import figures, words
from arena_leaderboard.games.fund.figures import FundFigures, Lens, multiple, percent
from arena_protocol.games.base import Data
from arena_protocol.games.fund import (
    BOARD,
    SHOPS,
    STAGES,
    Event,
    Shop,
    Startup,
    View,
    Weather,
    all_shares,
    public_modifier,
    sale_value,
)
from arena_protocol.games.fund.names import space_name

_TRACK = [(kind, space_name(space)) for space, kind in enumerate(BOARD)]


def position(view: View, events: Sequence[Event], names: Sequence[str], lens: Lens) -> Data:
    weather, funds = view["weather"], view["funds"]
    # Keyed by space, and complete, so that one picture differs little from the next.
    lots: list[Data | None] = [None] * len(BOARD)
    for startup in view["startups"]:
        lots[startup["space"]] = startup_card(startup, weather, lens)
    for shop in view["shops"]:
        lots[shop["space"]] = _shop_card(shop, weather, lens)
    turn = f"Turn {view['turn']} of {view['turns_per_year']}"
    rolls = [event for event in events if event["kind"] == "roll"]
    return {
        "lens": lens.name,
        "track": _TRACK,
        "lots": lots,
        "year": f"Year {view['year']} of {view['years']}",
        "turn": "Year-End" if view["mover"] is None else turn,
        "weather": (weather, lens.weathers[weather]),
        "roll": (rolls[-1]["seat"], rolls[-1]["dice"]) if rolls else None,
        "mover": view["mover"],
        "status": words.status(view, names, lens),
        "positions": [fund["position"] for fund in funds],
        "headings": [lens.cash, lens.uncalled, "Scouts", lens.value],
        "funds": [
            [
                lens.figure(fund["cash"]),
                lens.figure(fund["uncalled"]),
                fund["scouts"],
                lens.figure(fund["value"]),
            ]
            for fund in funds
        ],
        "returns": returns(figures.fund_figures(view), lens) if lens.name == "pro" else None,
    }


def startup_card(startup: Startup, weather: Weather, lens: Lens) -> Data:
    shares, secret, total = startup["shares"], startup["secret"], all_shares(startup)
    card = {
        "name": startup["name"],
        "long_shot": startup["long_shot"],
        "level": STAGES.index(startup["stage"]),
        "stage": lens.stages[startup["stage"]],
        "price": lens.money(startup["price"]),
        "open": startup["open"],
        "bonus": public_modifier(startup, weather),
        "secret": secret,
        "flag": startup["flag"],
        "flag_public": startup["flag_public"],
        "pie": figures.pie(shares, total),
        "stakes": stakes(shares, total, lens),
    }
    if lens.name == "pro":
        card["post_money"] = lens.figure(figures.post_money(startup))
        card["pro_rata"] = [
            f"{figures.pro_rata(startup, seat):.1f}" if held else None
            for seat, held in enumerate(shares)
        ]
    return card


def stakes(shares: Sequence[int], total: int, lens: Lens) -> list[str | None]:
    """By seat, and None for a seat with no shares."""
    return [
        None if not held else f"\u00d7{held}" if lens.name == "kid" else percent(held / total)
        for held in shares
    ]


def _shop_card(shop: Shop, weather: Weather, lens: Lens) -> Data:
    return {
        "owner": shop["owner"],
        "price": lens.money(SHOPS[shop["space"]].price),
        "profit": lens.money(shop["profit"]),
        "upgrades": shop["upgrades"],
        "loan": lens.money(shop["loan"]) if shop["loan"] else None,
        "sells_for": lens.money(sale_value(shop["profit"], shop["loan"], weather)),
    }


def returns(funds: Sequence[FundFigures], lens: Lens) -> Data:
    return {
        "headings": ["Called", "Distributed", "TVPI", "DPI", "IRR", "Carry"],
        "rows": [
            [
                fund.seat,
                lens.figure(fund.called),
                lens.figure(fund.distributed),
                multiple(fund.tvpi),
                multiple(fund.dpi),
                percent(fund.irr),
                lens.figure(fund.carry),
            ]
            for fund in funds
        ],
    }
