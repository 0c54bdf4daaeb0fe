"""What the seat to act may do, and what each action does to the table."""

from typing import Literal

from arena_protocol.games.fund import trades
from arena_protocol.games.fund.constants import (
    BOARD_MEETING_BOOST,
    MAX_UPGRADES,
    UPGRADE_COST,
    VET_COST,
)
from arena_protocol.games.fund.formulas import all_shares, sale_value
from arena_protocol.games.fund.house_rules import MAX_SHARES_A_VISIT, SHOPS
from arena_protocol.games.fund.table import Table, listed_shop
from arena_protocol.games.fund.trades import ready_made_offers
from arena_protocol.games.fund.types import Action, Scouted, Startup, Vetted


def choices(table: Table) -> list[Action]:
    """Where passing is allowed it comes first. Empty if a duty has nothing to apply to.

    It reads nothing hidden, so neither `legal` nor a skip can leak.
    """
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
            is_press = table.phase == "good_press"
            amount = table.edition.good_press_boost if is_press else BOARD_MEETING_BOOST
            return [
                {"kind": "boost", "space": space, "amount": amount}
                for space, startup in startups.items()
                if startup["shares"][seat]
            ]
        case "bad_press":
            amount = table.edition.bad_press_boost
            return [{"kind": "boost", "space": space, "amount": amount} for space in startups]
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


def perform(table: Table, action: Action) -> None:
    """The action is not checked again here."""
    if action["kind"] == "pass":
        table.tell({"kind": "pass", "seat": table.seat, "phase": table.phase})
    elif action["kind"] == "buy":
        _buy(table, table.startups[action["space"]], action["shares"])
    elif action["kind"] == "claim":
        startup = table.startups[action["space"]]
        startup["open"] -= 1
        _get_shares(table, "claim", startup, 1, 0)
    elif action["kind"] == "follow_on":
        startup = table.startups[action["space"]]
        _get_shares(table, "follow_on", startup, 1, startup["price"])
        _raise_flag(table, startup)
    elif action["kind"] == "vet":
        _vet(table, action["space"])
    elif action["kind"] == "scout":
        _scout(table, action["space"])
    elif action["kind"] == "boost":
        _boost(table, action["space"], action["amount"])
    elif action["kind"] == "buy_shop":
        _buy_shop(table, action["space"], action["loan"])
    elif action["kind"] == "upgrade":
        _upgrade(table, action["space"])
    elif action["kind"] == "sell_shop":
        _sell_shop(table, action["space"])
    elif action["kind"] == "offer":
        trades.propose(table, action)
    else:
        trades.answer(table, "accept" if action["kind"] == "accept" else "refuse")


def _buy(table: Table, startup: Startup, shares: int) -> None:
    startup["open"] -= shares
    _get_shares(table, "buy", startup, shares, shares * startup["price"])
    _raise_flag(table, startup)


def _raise_flag(table: Table, startup: Startup) -> None:
    """After a purchase. Under rules 1, a Vet counted only on the visit on which it was made."""
    space = startup["space"]
    if table.rules_version == 1:
        vetted = space in table.vetted_now
    else:
        vetted = table.seat in startup["vetted_by"]
    if vetted and not startup["flag_public"]:
        flag = table.flags[space]
        startup["flag"], startup["flag_public"] = flag, True
        table.tell({"kind": "flag", "space": space, "name": startup["name"], "flag": flag})


def _get_shares(
    table: Table,
    kind: Literal["buy", "claim", "follow_on"],
    startup: Startup,
    shares: int,
    paid: int,
) -> None:
    seat = table.seat
    table.funds[seat]["cash"] -= paid
    startup["shares"][seat] += shares
    table.tell(
        {
            "kind": kind,
            "seat": seat,
            "space": startup["space"],
            "name": startup["name"],
            "stage": startup["stage"],
            "shares": shares,
            "paid": paid,
            "held": startup["shares"][seat],
            "all_shares": all_shares(startup),
        }
    )


def _vet(table: Table, space: int) -> None:
    seat, startup = table.seat, table.startups[space]
    table.funds[seat]["cash"] -= VET_COST
    startup["vetted_by"].append(seat)
    table.vetted_now.append(space)
    public: Vetted = {
        "kind": "vet",
        "seat": seat,
        "space": space,
        "name": startup["name"],
        "paid": VET_COST,
        "flag": None,
    }
    private = public.copy()
    private["flag"] = table.flags[space]
    table.confide(seat, private, public)


def _scout(table: Table, space: int) -> None:
    seat, startup = table.seat, table.startups[space]
    table.funds[seat]["scouts"] -= 1
    startup["scouted_by"].append(seat)
    name = startup["name"]
    public: Scouted = {"kind": "scout", "seat": seat, "space": space, "name": name, "secret": None}
    private = public.copy()
    private["secret"] = table.secrets[space]
    table.confide(seat, private, public)


def _boost(table: Table, space: int, amount: int) -> None:
    seat, name = table.seat, table.startups[space]["name"]
    table.startups[space]["boost"] += amount
    table.tell({"kind": "boost", "seat": seat, "space": space, "name": name, "amount": amount})


def _buy_shop(table: Table, space: int, borrow: bool) -> None:
    seat, shop = table.seat, table.shops[space]
    loan = SHOPS[space].loan if borrow else 0
    paid = SHOPS[space].price - loan
    table.funds[seat]["cash"] -= paid
    shop["owner"], shop["loan"] = seat, loan
    table.tell({"kind": "buy_shop", "seat": seat, "space": space, "paid": paid, "loan": loan})


def _upgrade(table: Table, space: int) -> None:
    seat, shop, paid = table.seat, table.shops[space], UPGRADE_COST
    table.funds[seat]["cash"] -= paid
    shop["upgrades"] += 1
    shop["profit"] = profit = shop["profit"] + 1
    table.tell({"kind": "upgrade", "seat": seat, "space": space, "paid": paid, "profit": profit})


def _sell_shop(table: Table, space: int) -> None:
    seat, loan = table.seat, table.shops[space]["loan"]
    value = sale_value(table.shops[space]["profit"], loan, table.weather)
    table.distribute(seat, value)
    table.shops[space] = listed_shop(space)
    table.tell({"kind": "sell_shop", "seat": seat, "space": space, "received": value, "loan": loan})
