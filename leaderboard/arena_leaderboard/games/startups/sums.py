"""The arithmetic behind the places, and what a watcher sees, for the terminal and the web."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from arena_protocol.games import OBSERVER
from arena_protocol.games.startups import Company, View, scoring
from arena_protocol.games.startups.round import HAND_SIZE
from arena_protocol.games.startups.scoring import TURNED_COIN
from arena_protocol.games.startups.types import Payment, RoundEnded

PRICES: dict[Payment, int] = {"chips": 1, "points": TURNED_COIN}
"""The points that a payer loses for each share."""


@dataclass(frozen=True)
class Account:
    seat: int
    coins: int
    paid_on: int
    """In shares, as is `collected_on`. The other amounts are points."""
    paid: int
    collected_on: int
    collected: int
    points: int
    award: int
    total: int


@dataclass(frozen=True)
class CompanyResult:
    company: Company
    most: int
    leaders: list[int]
    payers: list[tuple[int, int]]
    """Each seat, with its shares."""
    collected: int


@dataclass(frozen=True)
class TieBreak:
    above: int
    below: int
    level: int
    """The points, or the series total, that both have."""
    reason: str


def accounts(event: RoundEnded, payment: Payment) -> list[Account]:
    """Best first."""
    return [_account(event, seat, PRICES[payment]) for seat in event["order"]]


def _account(event: RoundEnded, seat: int, price: int) -> Account:
    paid_on = sum(debt["shares"] for debt in event["payments"] if debt["payer"] == seat)
    collected_on = sum(debt["shares"] for debt in event["payments"] if debt["leader"] == seat)
    return Account(
        seat=seat,
        coins=event["coins"][seat],
        paid_on=paid_on,
        paid=price * paid_on,
        collected_on=collected_on,
        collected=TURNED_COIN * collected_on,
        points=event["points"][seat],
        award=event["awards"][seat],
        total=event["totals"][seat],
    )


def company_result(event: RoundEnded, company: Company) -> CompanyResult:
    held = [shares[company] for shares in event["shares"]]
    debts = [debt for debt in event["payments"] if debt["company"] == company]
    return CompanyResult(
        company=company,
        most=max(held),
        leaders=[seat for seat, count in enumerate(held) if count == max(held) > 0],
        payers=[(debt["payer"], debt["shares"]) for debt in debts],
        collected=TURNED_COIN * sum(debt["shares"] for debt in debts),
    )


def round_ties(best_first: Sequence[Account]) -> list[TieBreak]:
    ties = []
    for above, below in pairwise(best_first):
        if above.points == below.points:
            more, fewer = above.collected_on, below.collected_on
            reason = (
                f"collected on more shares, {more} to {fewer}"
                if more != fewer
                else "collected on as many shares, and played later"
            )
            ties.append(TieBreak(above.seat, below.seat, above.points, reason))
    return ties


def series_ties(orders: Sequence[Sequence[int]]) -> list[TieBreak]:
    """None for a single round, whose own tie-breaks have decided every place."""
    earned = list(zip(*map(scoring.awards, orders), strict=True))
    return [
        TieBreak(above, below, sum(earned[above]), _series_reason(earned[above], earned[below]))
        for above, below in pairwise(scoring.series_order(orders))
        if len(orders) > 1 and sum(earned[above]) == sum(earned[below])
    ]


def _series_reason(above: Sequence[int], below: Sequence[int]) -> str:
    for award, place in ((2, "first"), (1, "second")):
        if above.count(award) != below.count(award):
            return f"has more {place} places, {above.count(award)} to {below.count(award)}"
    return "has equal awards, and a better last round"


def hand(view: View, seat: int) -> Sequence[Company | None]:
    """None stands for a card that the watcher cannot see."""
    if "hands" in view:
        return view["hands"][seat]
    if seat == view["seat"]:
        return view["hand"]
    size = HAND_SIZE + (view["phase"] == "place" and seat == view["to_act"])
    known = view["known"][seat]
    return [*known, *[None] * (size - len(known))]


def is_closed(view: View, company: Company) -> bool:
    """Whether the watcher, or for the observer the seat to act, may not take its cards."""
    chooser = view["to_act"] if view["seat"] == OBSERVER else view["seat"]
    return chooser is not None and view["chips"][company] == chooser
