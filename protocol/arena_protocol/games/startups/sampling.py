"""Guesses at what a seat cannot see. A view holds all that the seat has learned of the cards."""

from collections import Counter
from random import Random

from arena_protocol.games.startups.round import (
    ALL_CARDS,
    HAND_SIZE,
    INDEX,
    NOBODY,
    REMOVED_CARDS,
    Round,
)
from arena_protocol.games.startups.series import Series
from arena_protocol.games.startups.types import CARDS, COMPANIES, Company, View


def unseen(view: View) -> dict[Company, int]:
    """Cards that this seat cannot place: in the deck, removed, or unknown in a rival's hand."""
    left = dict(CARDS)
    for portfolio in view["portfolios"]:
        for company, count in portfolio.items():
            left[company] -= count
    for card in view["market"]:
        left[card["company"]] -= 1
    for seat, known in enumerate(view["known"]):
        for company in view["hand"] if seat == view["seat"] else known:
            left[company] -= 1
    return left


def sample_round(view: View, rng: Random) -> Round:
    """The round in play, with the unseen cards dealt at random."""
    return _deal_from(_shuffled_unseen(view, rng), view)


def _shuffled_unseen(view: View, rng: Random) -> list[int]:
    pool = [INDEX[company] for company, count in unseen(view).items() for _ in range(count)]
    rng.shuffle(pool)
    return pool


def _deal_from(pool: list[int], view: View) -> Round:
    """Hands come from the end of the pool, and its first cards are the removed ones."""
    mover = view["to_act"]
    if mover is None:
        raise ValueError("the match is over, so there is nothing to sample")
    table = Round(len(view["coins"]), ALL_CARDS, mover, view["stall_limit"], view["payment"])
    table.placing = view["phase"] == "place"
    for seat, known in enumerate(view["known"]):
        hand = [INDEX[company] for company in (view["hand"] if seat == view["seat"] else known)]
        while len(hand) < HAND_SIZE + (table.placing and seat == mover):
            hand.append(pool.pop())
        table.hands[seat] = hand
    table.deck = pool[REMOVED_CARDS:]
    table.portfolios = [[held[company] for company in COMPANIES] for held in view["portfolios"]]
    table.coins = view["coins"][:]
    holders = [view["chips"][company] for company in COMPANIES]
    table.chips = [NOBODY if holder is None else holder for holder in holders]
    table.market = [INDEX[card["company"]] for card in view["market"]]
    table.market_coins = [card["coins"] for card in view["market"]]
    table.taken = NOBODY if view["taken"] is None else INDEX[view["taken"]]
    table.stall = view["stall"]
    return table


def sample(view: View, rng: Random) -> Series:
    """The whole match: the round in play as in `sample_round`, and random deals to come."""
    deals = [rng.sample(ALL_CARDS, len(ALL_CARDS)) for _ in range(view["rounds"])]
    pool = _shuffled_unseen(view, rng)
    removed = pool[:REMOVED_CARDS]  # The only part of this round's deal that a view shows.
    deals[view["round"]] = [*removed, *(Counter(ALL_CARDS) - Counter(removed)).elements()]
    players = len(view["coins"])
    series = Series(players, deals, view["stall_limit"], view["payment"])
    series.table = _deal_from(pool, view)
    series.round, series.first, series.to_act = view["round"], view["first"], view["to_act"]
    series.orders, series.totals = [order[:] for order in view["orders"]], view["totals"][:]
    series.known = [[INDEX[company] for company in known] for known in view["known"]]
    for seat in range(players + 1):
        series.news(seat)  # The deal that it announced is not the one now on the table.
    return series
