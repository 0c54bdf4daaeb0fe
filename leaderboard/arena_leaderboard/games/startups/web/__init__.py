"""Startups as pictures for the replay viewer."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena_leaderboard.games import Audience, Stage
from arena_leaderboard.games.startups import DRAWING, sums, words
from arena_protocol.games import OBSERVER
from arena_protocol.games.startups import CARDS, COMPANIES, Company, Event, View, scoring
from arena_protocol.games.startups.round import REMOVED_CARDS


class StartupsStage(Stage):
    def table(self, view: View, events: Sequence[Event], audience: Audience) -> dict[str, Any]:
        return {
            "companies": [[company, size] for company, size in CARDS.items()],
            "round": view["round"] + 1,
            "rounds": view["rounds"],
            "to_act": view["to_act"],
            "task": f"to {view['phase']} a card",
            "stalled": view["stall"] >= view["stall_limit"],
            "deck": view["deck"],
            "market": [
                [card["company"], card["coins"], sums.is_closed(view, card["company"])]
                for card in view["market"]
            ],
            "removed": view.get("removed", [None] * REMOVED_CARDS),
            "chips": view["chips"],
            "coins": view["coins"],
            "shares": view["portfolios"],
            "hands": [sums.hand(view, seat) for seat in range(len(view["coins"]))],
            "totals": view["totals"],
            "last": _last_move(events),
        }

    def scene(self, event: Event, audience: Audience) -> dict[str, Any] | None:
        if event["kind"] != "round_end":
            return None
        payment = audience.options["payment"]
        accounts = sums.accounts(event, payment)
        return {
            "round": event["round"] + 1,
            "rounds": audience.options["rounds"],
            "price": sums.PRICES[payment],
            "worth": scoring.TURNED_COIN,
            "reading": words.reading(payment),
            "accounts": list(map(vars, accounts)),
            "ties": list(map(vars, sums.round_ties(accounts))),
            "companies": [vars(sums.company_result(event, company)) for company in COMPANIES],
        }

    def report(self, view: View, audience: Audience) -> dict[str, Any]:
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
            ],
            "ties": list(map(vars, sums.series_ties(orders))),
        }

    def standings(
        self, view: View, events: Sequence[Event], audience: Audience
    ) -> Mapping[str, Sequence[float]]:
        title = "Points so far, by known cards"
        if view["seat"] == OBSERVER:
            title = "Points if the round ended now"
        series = {"Series total": view["totals"]} if view["rounds"] > 1 else {}
        return {**series, title: _points(view, events)}


def _points(view: View, events: Sequence[Event]) -> list[int]:
    if events and events[-1]["kind"] == "round_end":
        return events[-1]["points"]
    hands = [list(sums.hand(view, seat)) for seat in range(len(view["coins"]))]
    # No round ends with a fourth card in a hand, so that one counts once the turn is over.
    if view["phase"] == "place" and (last := _last_move(events)):
        _, mover, gained = last
        hands[mover].remove(gained)
    shares = [
        [held + hand.count(company) for company, held in portfolio.items()]
        for portfolio, hand in zip(view["portfolios"], hands, strict=True)
    ]
    return scoring.settle(view["coins"], shares, view["payment"])[0]


def _last_move(events: Sequence[Event]) -> tuple[str, int, Company | None] | None:
    last: tuple[str, int, Company | None] | None = None
    for event in events:
        if event["kind"] == "deal" or event["kind"] == "round_end":
            last = None
        elif event["kind"] != "chip":
            last = event["kind"], event["seat"], event["company"]
    return last


STAGE = StartupsStage(DRAWING)
