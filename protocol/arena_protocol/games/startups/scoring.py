"""Who pays whom at the end of a round, and the places that follow."""

from collections.abc import Sequence

from arena_protocol.games.startups.types import Payment

TURNED_COIN = 3


def debts(shares: Sequence[Sequence[int]]) -> list[tuple[int, int, int, int]]:
    """Each payment as company, payer, leader and shares, from holdings by seat and company."""
    owed = []
    for company, holdings in enumerate(zip(*shares, strict=True)):
        most = max(holdings)
        if holdings.count(most) == 1:
            leader = holdings.index(most)
            for payer, held in enumerate(holdings):
                if held and payer != leader:
                    owed.append((company, payer, leader, held))
    return owed


def settle(
    coins: Sequence[int], shares: Sequence[Sequence[int]], payment: Payment
) -> tuple[list[int], list[int]]:
    """Points and shares collected on, by seat. A payer who is short goes below zero."""
    loss = 1 if payment == "chips" else TURNED_COIN
    points, collected = list(coins), [0] * len(coins)
    for _, payer, leader, held in debts(shares):
        points[payer] -= loss * held
        points[leader] += TURNED_COIN * held
        collected[leader] += held
    return points, collected


def round_order(points: Sequence[int], collected: Sequence[int], last_mover: int) -> list[int]:
    players = len(points)
    return sorted(
        range(players),
        key=lambda seat: (-points[seat], -collected[seat], (last_mover - seat) % players),
    )


def awards(order: Sequence[int]) -> list[int]:
    """What a round adds to each seat's series total."""
    earned = [0] * len(order)
    earned[order[0]], earned[order[1]], earned[order[-1]] = 2, 1, -1
    return earned


def series_order(orders: Sequence[Sequence[int]]) -> list[int]:
    """Seats from best to worst. For a single round this is that round's order."""
    by_seat = list(zip(*map(awards, orders), strict=True))

    def standing(seat: int) -> tuple[int, ...]:
        earned = by_seat[seat]
        return -sum(earned), -earned.count(2), -earned.count(1), orders[-1].index(seat)

    return sorted(range(len(by_seat)), key=standing)
