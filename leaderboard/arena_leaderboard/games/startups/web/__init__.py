"""Startups as pictures for the replay viewer."""

from collections.abc import Sequence

from arena_leaderboard.games.base import Audience, Stage
from arena_protocol.games.base import OBSERVER, Data
from arena_protocol.games.startups import CARDS, COMPANIES, Company, Event, View, scoring
from arena_protocol.games.startups.round import HAND_SIZE, REMOVED_CARDS
from arena_protocol.games.startups.types import RoundEnded


class StartupsStage:
    def table(self, view: View, events: Sequence[Event], audience: Audience) -> Data:
        chooser = view["to_act"] if view["seat"] == OBSERVER else view["seat"]
        stalled = view["stall"] >= view["stall_limit"]
        return {
            "companies": [[company, size] for company, size in CARDS.items()],
            "round": view["round"] + 1,
            "rounds": view["rounds"],
            "to_act": view["to_act"],
            "task": f"to {view['phase']} a card" + "; stalled, so a taker must invest" * stalled,
            "deck": view["deck"],
            "market": [
                [card["company"], card["coins"], view["chips"][card["company"]] == chooser]
                for card in view["market"]
            ],
            "removed": view.get("removed", [None] * REMOVED_CARDS),
            "chips": view["chips"],
            "coins": view["coins"],
            "shares": view["portfolios"],
            "hands": [_hand(view, seat) for seat in range(len(view["coins"]))],
            "totals": view["totals"],
            "last": _last_move(events),
        }

    def scene(self, event: Event, audience: Audience) -> Data | None:
        if event["kind"] != "round_end":
            return None
        return {
            "round": event["round"] + 1,
            "companies": [_payments(event, company) for company in COMPANIES],
            "accounts": [_account(event, seat) for seat in event["order"]],
        }

    def report(self, view: View, audience: Audience) -> Data:
        orders = view["orders"]
        return {
            "rows": [
                {
                    "seat": seat,
                    "places": [order.index(seat) + 1 for order in orders],
                    "awards": [scoring.awards(order)[seat] for order in orders],
                    "total": view["totals"][seat],
                }
                for seat in scoring.series_order(orders)
            ]
        }


def _hand(view: View, seat: int) -> Sequence[Company | None]:
    """None stands for a card that the watcher cannot see."""
    if "hands" in view:
        return view["hands"][seat]
    if seat == view["seat"]:
        return view["hand"]
    size = HAND_SIZE + (view["phase"] == "place" and seat == view["to_act"])
    known = view["known"][seat]
    return [*known, *[None] * (size - len(known))]


def _last_move(events: Sequence[Event]) -> tuple[str, int, Company | None] | None:
    last: tuple[str, int, Company | None] | None = None
    for event in events:
        if event["kind"] == "deal" or event["kind"] == "round_end":
            last = None
        elif event["kind"] != "chip":
            last = event["kind"], event["seat"], event["company"]
    return last


def _payments(event: RoundEnded, company: Company) -> Data:
    held = [shares[company] for shares in event["shares"]]
    debts = [debt for debt in event["payments"] if debt["company"] == company]
    return {
        "company": company,
        "most": max(held),
        "leaders": [seat for seat, count in enumerate(held) if count == max(held) > 0],
        "payers": [[debt["payer"], debt["shares"]] for debt in debts],
        "gain": scoring.TURNED_COIN * sum(debt["shares"] for debt in debts),
    }


def _account(event: RoundEnded, seat: int) -> Data:
    collected = sum(debt["shares"] for debt in event["payments"] if debt["leader"] == seat)
    won = scoring.TURNED_COIN * collected
    return {
        "seat": seat,
        "coins": event["coins"][seat],
        "won": won,
        "paid": event["points"][seat] - event["coins"][seat] - won,
        "points": event["points"][seat],
        "award": event["awards"][seat],
    }


STAGE: Stage = StartupsStage()
