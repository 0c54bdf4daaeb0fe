"""What the seat to act may do. It reads nothing hidden, so neither `legal` nor a skip can leak."""

from arena_protocol.games.fund.constants import (
    BOARD_MEETING_BOOST,
    MAX_UPGRADES,
    UPGRADE_COST,
    VET_COST,
)
from arena_protocol.games.fund.house_rules import (
    BAD_PRESS_BOOST,
    GOOD_PRESS_BOOST,
    MAX_SHARES_A_VISIT,
    SHOPS,
)
from arena_protocol.games.fund.table import Table
from arena_protocol.games.fund.trades import ready_made_offers
from arena_protocol.games.fund.types import Action, Startup


def choices(table: Table) -> list[Action]:
    """Where passing is allowed it comes first. Empty if a duty has nothing to apply to."""
    seat, startups = table.seat, table.startups
    here = table.funds[seat]["position"]
    match table.phase:
        case "office":
            return _office_moves(table)
        case "startup":
            return _purchases(table, [startups[here]])
        case "pitch_night":
            return _purchases(table, list(startups.values()))
        case "follow_on":
            startup = startups[table.grown[0]]
            if startup["shares"][seat] and startup["price"] <= table.funds[seat]["cash"]:
                return [{"kind": "pass"}, {"kind": "follow_on", "space": startup["space"]}]
            return []
        case "shop":
            return _shop_purchases(table, here)
        case "garage":
            return [
                {"kind": "claim", "space": space}
                for space, startup in startups.items()
                if startup["stage"] == "seed" and startup["open"]
            ]
        case "board_meeting" | "good_press":
            amount = BOARD_MEETING_BOOST if table.phase == "board_meeting" else GOOD_PRESS_BOOST
            return [
                {"kind": "boost", "space": space, "amount": amount}
                for space, startup in startups.items()
                if startup["shares"][seat]
            ]
        case "bad_press":
            return [
                {"kind": "boost", "space": space, "amount": BAD_PRESS_BOOST} for space in startups
            ]
        case "answer":
            return [{"kind": "refuse"}, {"kind": "accept"}]
        case "over":
            return []


def _purchases(table: Table, on_offer: list[Startup]) -> list[Action]:
    cash = table.funds[table.seat]["cash"]
    actions: list[Action] = [{"kind": "pass"}]
    for startup in on_offer:
        space, price = startup["space"], startup["price"]
        most = min(MAX_SHARES_A_VISIT, startup["open"], cash // price)
        for shares in range(1, most + 1):
            actions.append({"kind": "buy", "space": space, "shares": shares})
        if most > 0 and cash >= price + VET_COST and table.seat not in startup["vetted_by"]:
            actions.append({"kind": "vet", "space": space})
    return actions


def _shop_purchases(table: Table, space: int) -> list[Action]:
    cash, listing = table.funds[table.seat]["cash"], SHOPS[space]
    actions: list[Action] = [{"kind": "pass"}]
    if table.shops[space]["owner"] is None:
        if cash >= listing.price:
            actions.append({"kind": "buy_shop", "space": space, "loan": False})
        if table.terms.loans and cash >= listing.price - listing.loan:
            actions.append({"kind": "buy_shop", "space": space, "loan": True})
    return actions


def _office_moves(table: Table) -> list[Action]:
    seat, books = table.seat, table.funds[table.seat]
    actions: list[Action] = [{"kind": "pass"}]
    for space, shop in table.shops.items():
        if shop["owner"] == seat:
            if shop["upgrades"] < MAX_UPGRADES and books["cash"] >= UPGRADE_COST:
                actions.append({"kind": "upgrade", "space": space})
            actions.append({"kind": "sell_shop", "space": space})
    if books["scouts"]:
        for space, startup in table.startups.items():
            if seat not in startup["scouted_by"]:
                actions.append({"kind": "scout", "space": space})
    if table.terms.trades:
        actions += ready_made_offers(table)
    return actions
